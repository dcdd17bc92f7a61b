#include "serve/capture.h"

#include "launch/launch_file.h"
#include "serve/kernel_names.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

namespace kloupe::serve {

namespace fs = std::filesystem;

std::string describeFrame(const protocol::HostFrame &frame) {
  if (frame.module.empty())
    return fmt::format("{} at {}:{}", frame.function, frame.file, frame.line);
  return fmt::format("{}+{:#x}", frame.module, frame.address);
}

Capture::Capture(std::string destination, Filter &selection, Diagnostics messages)
    : folder(std::move(destination)), filter(selection), diagnostics(std::move(messages)) {
  makeFolder(folder);
  if (::access(folder.c_str(), W_OK | X_OK) != 0)
    failWithErrno(folder + ": cannot write");
}

Choice Capture::choose(const Request &request) { return filter.choose(request, Action::Record); }

std::string Capture::folderOf(const launch::Launch &launch) const {
  std::string kernel = namesOfKernel(launch.kernel).back().substr(0, 200);
  std::ranges::replace(kernel, '/', '_');
  return fs::path(folder) / fmt::format("{:04}-{}", launch.number, kernel);
}

void Capture::giveUp(const launch::Launch &launch, const Error &cause) const {
  // A launch without outputs would look like one that the driver did not finish.
  std::error_code ignored;
  for (const std::string &unfinished : withoutOutputs)
    fs::remove_all(unfinished, ignored);
  const uint64_t whole = count - withoutOutputs.size();
  fail("cannot capture launch {} ({}): {}\nthe application was stopped; {} in {} whole",
       launch.number, launch.kernel, cause.what(), counted(whole, "launch"),
       folder + (whole == 1 ? " is" : " are"));
}

void Capture::recordInputs(launch::Launch &launch, const protocol::HostStack &stack) {
  std::ranges::transform(stack, std::back_inserter(launch.hostStack), describeFrame);
  const std::string target = folderOf(launch);
  std::error_code ignored;
  if (fs::exists(target, ignored) && !fs::is_empty(target, ignored))
    giveUp(launch, Error(target + " is already there; capture into another folder, or remove it"));
  try {
    launch::writeLaunchFile(launch, target, store);
  } catch (const Error &error) {
    fs::remove_all(target, ignored);
    giveUp(launch, error);
  }
  ++count;
  withoutOutputs.insert(target);
  if (launch.program->units.empty() && launch.program->binaryName.empty() &&
      warnings.insert(launch.kernel).second)
    diagnostics.note("{} was built from a binary, so its capture runs only on that kind of device",
                     launch.kernel);
}

void Capture::recordOutputs(const launch::Launch &launch) {
  try {
    launch::writeLaunchFile(launch, folderOf(launch), store);
  } catch (const Error &error) {
    giveUp(launch, error);
  }
  withoutOutputs.erase(folderOf(launch));
}

void Capture::launchSkipped(const Request &request, const std::string &reason) {
  ++skippedCount;
  if (warnings.insert(request.kernel + ": " + reason).second)
    diagnostics.warn("launch {} ({}) is not captured: {}", request.number, request.kernel, reason);
}

} // namespace kloupe::serve
