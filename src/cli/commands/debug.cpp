// kloupe debug: the debugger in the terminal.
#include "cli/checking.h"
#include "cli/messages.h"
#include "debug/terminal/terminal.h"
#include "support/text.h"

namespace kloupe::cli {
namespace {

class Debug final : public Command {
  std::string launchPath;
  session::Application application;
  Checking checking;
  std::vector<std::string> scripts;
  std::vector<std::string> commands;
  bool batch = false;

  void declare(Arguments &arguments) override {
    arguments.positional("LAUNCH", &launchPath, "A launch file or a captured launch")
        .required(false);
    arguments.application = &application.command;
    arguments.option("-ex", "COMMAND", &commands, "Run this command first; may be repeated");
    arguments.option("-x", "FILE", &scripts, "Run the commands in this file, before those of -ex");
    arguments.flag("--batch", &batch, "Leave after those commands");
    checking.declareChecks(arguments);
  }

  int run() override {
    if (launchPath.empty() == application.command.empty())
      fail("give either a launch file, or -- and an application; see 'kloupe debug --help'");
    debug::TerminalOptions options{checking.runOptions(), {}, batch, printError};
    for (const std::string &script : scripts) {
      Bytes contents = readFile(script);
      for (std::string_view line :
           splitLines(withContext(script, [&] { return plainText(contents.text()); })))
        options.commands.emplace_back(line);
    }
    options.commands.insert(options.commands.end(), commands.begin(), commands.end());
    return debug::runTerminal(launchPath.empty()
                                  ? debug::makeApplicationTarget(application, messages())
                                  : debug::makeLaunchTarget(launchPath),
                              options);
  }
};

const Registration<Debug>
    registration("debug", Group::Run, "Debug the kernels of an application or a launch file",
                 "kloupe debug -ex 'break blur.cl:12 work-item 5' -ex run -- ./app");

} // namespace
} // namespace kloupe::cli
