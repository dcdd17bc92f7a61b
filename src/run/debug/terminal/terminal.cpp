#include "debug/terminal/terminal.h"

#include "debug/terminal/commands.h"
#include "debug/terminal/line_editor.h"

#include <csignal>

namespace kloupe::debug {
namespace {

/// Sends Ctrl-C to the debugger for as long as it exists.
class InterruptHandler {
public:
  explicit InterruptHandler(Debugger &debugger) {
    receiver = &debugger;
    struct sigaction action{};
    action.sa_handler = [](int) {
      hasCome = true;
      receiver.load()->interrupt();
    };
    ::sigaction(SIGINT, &action, &before);
  }
  ~InterruptHandler() { ::sigaction(SIGINT, &before, nullptr); }

  static inline std::atomic<bool> hasCome;

private:
  static inline std::atomic<Debugger *> receiver;
  struct sigaction before{};
};

} // namespace

int runTerminal(std::unique_ptr<Target> target, const TerminalOptions &options) {
  Output screen;
  Console console(std::move(target), options.run, screen);
  InterruptHandler handler(console.debugger);
  std::string repeated;
  auto attempt = [&](const ScriptLine &line) {
    try {
      repeated = console.script.take(line) ? "" : execute(console, line.text);
    } catch (const Error &error) {
      if (console.isBroken())
        throw;
      repeated.clear();
      options.reportError(line.place + (line.place.empty() ? "" : ": ") + error.what());
    }
  };
  auto perform = [&](const ScriptLine &first) {
    for (std::optional<ScriptLine> line = first; line && !console.quitting;
         line = console.script.next())
      attempt(*line);
  };
  for (const ScriptLine &command : options.commands)
    perform(command);
  if (!options.batch && !console.quitting) {
    LineEditor editor([&](auto before, auto word) { return completions(console, before, word); },
                      InterruptHandler::hasCome);
    if (editor.isInteractive() && options.commands.empty())
      console.say(
          "Set a breakpoint with 'break FILE:LINE' and type 'run'. 'help' lists the commands.");
    repeated.clear();
    for (std::optional<std::string> line;
         !console.quitting && (line = editor.read(console.script.isRecording()));)
      perform({line->empty() && editor.isInteractive() ? repeated : *line});
  }
  if (console.script.isRecording())
    options.reportError("'commands' has no 'end'");
  console.debugger.kill();
  return console.exitStatus.value_or(console.debugger.exitStatus());
}

} // namespace kloupe::debug
