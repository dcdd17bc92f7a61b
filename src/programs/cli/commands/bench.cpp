// kloupe bench: whether a change makes a kernel or a host program faster.
#include "cli/bench_arguments.h"
#include "cli/bench_engine.h"
#include "cli/bench_host.h"
#include "cli/replayer.h"
#include "launch/file/find.h"
#include "support/error.h"

namespace kloupe::cli {
namespace {

class Bench final : public Command {
  BenchArguments given;

  void declare(Arguments &arguments) override { given.declare(arguments); }

  int run() override {
    if (given.path == "-")
      fail("bench needs a file, not standard input");
    if (!launch::looksLikeLaunchFile(given.path))
      return benchHostProgram(given);
    if (!given.application.empty())
      fail("{} is a launch file, so it takes no arguments after --", given.path);
    if (const std::optional<int> status = benchInEngine(given))
      return *status;
    std::vector<std::string> words{"bench", given.path};
    addOption(words, "--against", given.against);
    addOption(words, "--options", given.options);
    addOption(words, "--device", given.device);
    addOption(words, "--ulps", given.ulps);
    addOption(words, "--rounds", given.rounds);
    addOption(words, "--seconds", given.seconds);
    addFlag(words, "--json", given.json);
    return runReplayer(words, given.output);
  }
};

const Registration<Bench> registration("bench", Group::Run,
                                       "Time a launch or a program against a variant",
                                       "kloupe bench blur.json --against blur_tiled.cl");

} // namespace
} // namespace kloupe::cli
