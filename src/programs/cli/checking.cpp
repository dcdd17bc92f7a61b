#include "cli/checking.h"

#include "launch/launch_file.h"

namespace kloupe::cli {
namespace {

constexpr uint64_t maxThreads = 1024;
constexpr uint64_t maxSubGroupSize = 128;
/// More than the checks take of any buffer, so that data in files never passes the limit.
constexpr uint64_t shadowsPerFileByte = 64;

unsigned inRange(std::string_view option, uint64_t value, uint64_t limit) {
  if (value == 0 || value > limit)
    fail("{} must be from 1 to {}, not {}", option, limit, value);
  return value;
}

} // namespace

void Checking::declareChecks(Arguments &arguments) {
  arguments.option(
      "--checks", "LIST", &checks,
      "all (the default), none, or some of memory,races,uninitialized,same-value-races,nan");
  arguments.option("--sub-group-size", "N", &subGroupSize, "Work-items in a sub-group (32)");
  arguments.flag("--lock-step", &lockStep,
                 "Run each warp of PTX in lock-step, as GPUs before sm_70 did");
}

void Checking::declareRuns(Arguments &arguments) {
  declareChecks(arguments);
  arguments.option("--threads", "N", &threads, "Threads that run work-groups (one for each core)");
  arguments.option("--timeout", "SECONDS", &timeout, "Stop a launch after this long");
  arguments.option("--suppressions", "FILE", &suppressionFiles,
                   "Leave out the findings that its rules match");
}

void Checking::declare(Arguments &arguments) {
  declareRuns(arguments);
  arguments.option("--sarif", "FILE", &sarif, "Also write the findings as SARIF");
  arguments.option("--write-suppressions", "FILE", &baseline,
                   "Write a rule for each finding, as a baseline for --suppressions");
}

engine::RunOptions Checking::runOptions() const {
  engine::RunOptions options;
  options.checks = withContext("--checks", [&] { return engine::Checks::parse(checks); });
  if (threads)
    options.threads = inRange("--threads", *threads, maxThreads);
  if (subGroupSize)
    options.subGroupSize = inRange("--sub-group-size", *subGroupSize, maxSubGroupSize);
  if (timeout && !(*timeout > 0))
    fail("--timeout must be more than zero seconds");
  options.lockStep = lockStep;
  options.timeoutSeconds = timeout.value_or(0);
  return options;
}

engine::RunOptions Checking::runOptionsForFile(const std::string &path) const {
  engine::RunOptions options = runOptions();
  options.shadowLimit = 2 * launch::memoryLimit() + shadowsPerFileByte * launch::bytesInFiles(path);
  return options;
}

findings::Suppressions Checking::suppressions() const {
  findings::Suppressions rules;
  for (const std::string &path : suppressionFiles)
    rules.parse(readFile(path).text(), path);
  return rules;
}

void Checking::writeSarif(std::span<const findings::Finding> found,
                          const findings::SarifRun &run) const {
  if (sarif.empty())
    return;
  Output output(sarif);
  findings::writeSarif(output, found, run);
  output.commit();
}

void Checking::writeBaseline(const findings::Suppressions &rules) const {
  if (!baseline.empty())
    writeFile(baseline, rules.baseline());
}

void Checking::writeFiles(const std::string &path, const launch::Launch &launch,
                          const engine::Result &result, const findings::Suppressions &rules) const {
  findings::SarifRun run{.positions = result.positions};
  for (const launch::Unit &unit : launch.program->units)
    run.folders.push_back(unit.directory);
  run.folders.insert(run.folders.end(), {path, path.substr(0, path.rfind('/') + 1)});
  if (result.outcome != engine::Outcome::Finished)
    run.failure =
        fmt::format("the launch of {} {}", launch.kernel,
                    result.outcome == engine::Outcome::TimedOut ? "timed out" : "was interrupted");
  writeSarif(result.findings, run);
  writeBaseline(rules);
}

} // namespace kloupe::cli
