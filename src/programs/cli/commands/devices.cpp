// kloupe devices: the OpenCL devices that --device can name.
#include "cli/replayer.h"

namespace kloupe::cli {
namespace {

class Devices final : public Command {
  bool json = false;
  std::string outputPath;

  void declare(Arguments &arguments) override {
    arguments.json(&json);
    arguments.output(&outputPath);
  }

  int run() override {
    std::vector<std::string> words{"devices"};
    addFlag(words, "--json", json);
    return runReplayer(words, outputPath);
  }
};

const Registration<Devices> registration("devices", Group::Run, "List the OpenCL devices",
                                         "kloupe devices");

} // namespace
} // namespace kloupe::cli
