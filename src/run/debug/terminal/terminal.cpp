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
    action.sa_handler = [](int) { receiver.load()->interrupt(); };
    ::sigaction(SIGINT, &action, &before);
  }
  ~InterruptHandler() { ::sigaction(SIGINT, &before, nullptr); }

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
      repeated = execute(console, line.text);
    } catch (const Error &error) {
      if (console.isBroken())
        throw;
      repeated.clear();
      options.reportError(line.place + (line.place.empty() ? "" : ": ") + error.what());
    }
  };
  for (const ScriptLine &command : options.commands)
    if (!console.quitting)
      attempt(command);
  if (!options.batch && !console.quitting) {
    LineEditor editor([&](auto before, auto word) { return completions(console, before, word); });
    if (editor.isInteractive() && options.commands.empty())
      console.say(
          "Set a breakpoint with 'break FILE:LINE' and type 'run'. 'help' lists the commands.");
    repeated.clear();
    for (std::optional<std::string> line; !console.quitting && (line = editor.read());)
      attempt({line->empty() && editor.isInteractive() ? repeated : *line});
  }
  console.debugger.kill();
  return console.exitStatus.value_or(console.debugger.exitStatus());
}

} // namespace kloupe::debug
