// kloupe devices: the OpenCL devices that --device can name.
#include "cli/replayer.h"

namespace kloupe::cli {
namespace {

class Devices final : public Command {
  bool json = false;

  void declare(Arguments &arguments) override { arguments.json(&json); }

  int run() override {
    std::vector<std::string> words{"devices"};
    addFlag(words, "--json", json);
    return runReplayer(words);
  }
};

const Registration<Devices> registration("devices", Group::Run, "List the OpenCL devices",
                                         "kloupe devices");

} // namespace
} // namespace kloupe::cli
