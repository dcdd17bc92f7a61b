// kloupe debug: the debugger in the terminal.
#include "cli/application.h"
#include "cli/checking.h"
#include "cli/cuda_options.h"
#include "cli/messages.h"
#include "debug/terminal/terminal.h"

namespace kloupe::cli {
namespace {

class Debug final : public Command {
  std::string launchPath;
  ApplicationOptions application;
  Checking checking;
  CudaOptions cuda;
  std::vector<std::string> scripts;
  std::vector<std::string> commands;
  bool batch = false;

  void declare(Arguments &arguments) override {
    arguments.positional("LAUNCH", &launchPath, "A launch file, or the folder of a capture")
        .required(false);
    arguments.option("-ex", "COMMAND", &commands, "Run this command first; may be repeated");
    arguments.option("-x", "FILE", &scripts, "Run the commands in this file, before those of -ex");
    arguments.flag("--batch", &batch, "Leave after those commands");
    checking.declareChecks(arguments);
    application.declareCommand(arguments);
    cuda.declare(arguments);
  }

  std::unique_ptr<debug::Target> makeTarget() {
    if (!launchPath.empty())
      return debug::makeLaunchTarget(launchPath);
    serve::Application toRun = application.application();
    cuda.attach(toRun);
    return debug::makeApplicationTarget(toRun, messages());
  }

  int run() override {
    if (launchPath.empty() == application.command.empty())
      fail("give either a launch file, or -- and an application; see 'kloupe debug --help'");
    std::unique_ptr<debug::Target> target = makeTarget();
    debug::TerminalOptions options{launchPath.empty() ? checking.runOptions()
                                                      : checking.runOptionsForFile(launchPath),
                                   {},
                                   batch,
                                   printError};
    for (const std::string &script : scripts)
      std::ranges::move(debug::readScript(script), std::back_inserter(options.commands));
    for (const std::string &command : commands)
      options.commands.push_back({command});
    const int result = debug::runTerminal(std::move(target), options);
    cuda.summarize();
    return cuda.hasRefused() ? status::unusable : result;
  }
};

const Registration<Debug>
    registration("debug", Group::Run, "Debug the kernels of an application or a launch file",
                 "kloupe debug -ex 'break blur.cl:12 work-item 5' -ex run -- ./app");

} // namespace
} // namespace kloupe::cli
