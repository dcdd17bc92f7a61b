// The options that `run`, `check`, `reduce` and `debug` share.
#pragma once

#include "cli/command.h"
#include "engine/engine.h"
#include "findings/findings.h"

namespace kloupe::cli {

struct Checking {
  std::string checks = "all";
  std::optional<uint64_t> threads;
  std::optional<uint64_t> subGroupSize;
  std::optional<double> timeout;
  bool lockStep = false;
  std::vector<std::string> suppressionFiles;
  std::string sarif;
  std::string baseline;

  /// --checks, --sub-group-size and --lock-step.
  void declareChecks(Arguments &arguments);
  /// Those, and --threads, --timeout and --suppressions.
  void declareRuns(Arguments &arguments);
  /// Those, and --sarif and --write-suppressions.
  void declare(Arguments &arguments);

  engine::RunOptions runOptions() const;
  /// Also bounds the shadow memory, since a launch file, unlike an application, only claims sizes.
  /// The bound grows with the data in the files that it names.
  engine::RunOptions runOptionsForFile(const std::string &path) const;
  findings::Suppressions suppressions() const;
  /// Does nothing without --sarif.
  void writeSarif(std::span<const findings::Finding> found, const findings::SarifRun &run) const;
  /// Does nothing without --write-suppressions.
  void writeBaseline(const findings::Suppressions &rules) const;
  /// Both, for one launch from the file at `path`.
  void writeFiles(const std::string &path, const launch::Launch &launch,
                  const engine::Result &result, const findings::Suppressions &rules) const;
};

} // namespace kloupe::cli
