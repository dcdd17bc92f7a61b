#include "cli/device_run.h"

#include "cli/messages.h"
#include "cli/replayer.h"
#include "clsource/includes.h"
#include "launch/launch_file.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <cstdio>

#include <unistd.h>

namespace kloupe::cli {
namespace {

/// Makes the engine's results the launch's outputs. Returns how many findings there were.
size_t takeOutputsFromEngine(launch::Launch &launch, const std::string &path,
                             const Checking &checking) {
  engine::Program program(launch.program);
  launch::Launch copy = launch;
  engine::Result result = program.run(copy, checking.runOptionsForFile(path));
  if (result.outcome != engine::Outcome::Finished)
    fail("the launch timed out");
  for (size_t index = 0; index < launch.memory.size(); ++index)
    launch.memory[index].output = std::move(copy.memory[index].bytes);
  const std::vector<engine::Parameter> &parameters = program.kernel(launch.kernel).parameters;
  for (size_t index = 0; index < parameters.size(); ++index)
    if (const auto *buffer = std::get_if<launch::BufferArgument>(&launch.arguments[index]);
        buffer && parameters[index].element)
      launch.memory[buffer->memory].element = *parameters[index].element;

  findings::Suppressions suppressions = checking.suppressions();
  std::erase_if(result.findings,
                [&](const findings::Finding &finding) { return suppressions.suppresses(finding); });
  for (const findings::Finding &finding : result.findings)
    std::fputs((findings::asText(finding, wantsColour(STDERR_FILENO)) + "\n").c_str(), stderr);
  checking.writeFiles("", launch, result, suppressions);
  return result.findings.size();
}

/// The launch is about to be written to another folder, and must take its headers along.
void seal(launch::Launch &launch) {
  launch::Program program = *launch.program;
  for (launch::Unit &unit : program.units)
    if (!unit.sealed)
      clsource::sealUnit(unit, clsource::SourceFolder::First);
  launch.program = std::make_shared<const launch::Program>(std::move(program));
}

} // namespace

void DeviceRun::declare(Arguments &arguments) {
  arguments.option("--device", "N", &device,
                   "Run on this OpenCL device, and compare its results; see 'kloupe devices'");
  arguments
      .option("--compare", "WITH", &reference,
              "With --device: the captured outputs if there are any, or the engine's")
      .oneOf({"capture", "engine", "none"});
  arguments.option("--ulps", "N", &ulps,
                   "With --device: how far floating-point results may differ");
  arguments.flag("--binary", &fromBinary,
                 "With --device: load the captured program binary, not the source");
}

bool DeviceRun::wanted() const {
  if (!device && (ulps || fromBinary || !reference.empty()))
    fail("--compare, --ulps and --binary need --device");
  return device.has_value();
}

int DeviceRun::run(const std::string &path, const Checking &checking, const std::string &outFolder,
                   bool json, const std::string &outputPath) const {
  launch::Launch launch = launch::readLaunchFile(path);
  if (reference == "capture" && !hasOutputs(launch))
    fail("{}: the launch has no captured outputs", path);
  const bool withEngine = reference == "engine" || (reference.empty() && !hasOutputs(launch));
  if (withEngine || reference == "none")
    for (launch::Memory &memory : launch.memory)
      memory.output.reset();
  std::optional<size_t> findingCount;
  try {
    if (withEngine)
      findingCount = takeOutputsFromEngine(launch, path, checking);
  } catch (const Error &error) {
    const bool onlyTheEngine = launch.program->units.empty() ||
                               dynamic_cast<const engine::Unsupported *>(&error) ||
                               dynamic_cast<const engine::BuildFailure *>(&error);
    if (reference == "engine" || !onlyTheEngine)
      fail("{}: {}", path, error.what());
    messages().warn("the engine cannot run this launch, so there is nothing to compare with:\n{}",
                    trim(error.what()));
  }

  const TemporaryFolder folder;
  withContext(path, [&] { seal(launch); });
  launch::writeLaunchFile(launch, folder.path());
  std::vector<std::string> words{"run", folder.path(), "--reference",
                                 withEngine ? "engine" : "capture"};
  addOption(words, "--device", device);
  addOption(words, "--ulps", ulps);
  addOption(words, "--timeout", checking.timeout);
  addOption(words, "--out", outFolder);
  addFlag(words, "--binary", fromBinary);
  addFlag(words, "--json", json);
  const int result = runReplayer(words, outputPath);
  if (findingCount.value_or(0) != 0) {
    messages().note("the engine has {}: suspect the kernel before the driver",
                    counted(*findingCount, "finding"));
    return std::max(result, status::found);
  }
  if (result == status::found && findingCount)
    messages().note(
        "the engine has no findings: suspect rounding, the order of atomics, or the driver");
  else if (result == status::found && hasOutputs(launch))
    messages().note("--compare engine tells whether the kernel is at fault");
  return result;
}

} // namespace kloupe::cli
