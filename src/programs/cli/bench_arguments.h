// The arguments of `bench`, which kloupe and the replayer both take.
#pragma once

#include "cli/command.h"
#include "driver/timing.h"

namespace kloupe::cli {

struct BenchArguments {
  std::string path;
  std::string against;
  std::string options;
  std::string output;
  std::vector<std::string> application;
  std::optional<uint64_t> device;
  std::optional<uint64_t> ulps;
  std::optional<uint64_t> rounds;
  std::optional<double> seconds;
  bool json = false;

  void declare(Arguments &arguments) {
    arguments.positional("FILE", &path, "A launch file, or a C or C++ program");
    arguments
        .option("--against", "VARIANT", &against,
                "Another source, launch file, PTX, assembly or binary, or more build options")
        .required();
    arguments.option("--options", "STRING", &options, "More build options for both sides");
    arguments.option("--device", "N", &device, "The device, as 'devices' numbers them (default 0)");
    arguments.option("--ulps", "N", &ulps,
                     "How far floating-point outputs may differ (default 64)");
    arguments.option("--rounds", "N", &rounds, "Time each side this many times");
    arguments.option("--seconds", "SECONDS", &seconds, "Or keep timing for this long (default 2)");
    arguments.json(&json);
    arguments.output(&output);
    arguments.application = &application;
  }

  driver::TimingBudget budget() const {
    return {rounds.value_or(0), seconds.value_or(driver::TimingBudget{}.seconds)};
  }
};

} // namespace kloupe::cli
