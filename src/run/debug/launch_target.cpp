// A launch file as a target: one launch, which always runs in the engine.
#include "debug/target.h"
#include "launch/launch_file.h"
#include "support/files.h"

#include <filesystem>
#include <utility>

namespace kloupe::debug {
namespace {

/// People often give the kernel's own file, which has no "kernel" field.
launch::Launch readLaunch(const std::string &path) {
  try {
    return launch::readLaunchFile(path);
  } catch (const Error &) {
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing) || path.ends_with(".json") ||
        readFile(path).text().find("\"kernel\"") != std::string_view::npos)
      throw;
    fail("{0} is not a launch file, which gives a kernel its sizes and arguments. To get one, run "
         "'kloupe info --launch KERNEL {0}' or 'kloupe capture'; or debug the application with "
         "'kloupe debug -- APP'",
         path);
  }
}

class LaunchTarget final : public Target {
public:
  explicit LaunchTarget(const std::string &path) : original(readLaunch(path)) {}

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
