// A launch file as a target: one launch, which always runs in the engine.
#include "debug/target.h"
#include "launch/launch_file.h"

#include <utility>

namespace kloupe::debug {
namespace {

class LaunchTarget final : public Target {
public:
  explicit LaunchTarget(const std::string &path) : original(launch::readLaunchFile(path)) {}

  serve::ProgramPointer program() const override { return original.program; }

  void start() override {
    working = original;
    handedOver = false;
  }

  Progress wait(Client &) override {
    if (std::exchange(handedOver, true))
      return {.ended = ExitStatus()};
    return {.launch = &working};
  }

private:
  const launch::Launch original;
  launch::Launch working;
  bool handedOver = false;
};

} // namespace

std::unique_ptr<Target> makeLaunchTarget(const std::string &path) {
  return std::make_unique<LaunchTarget>(path);
}

} // namespace kloupe::debug
