// Making the smallest launch that still has a finding. Each step is kept only if the engine then
// still reports that kind of finding at the same line of the user's source.
#pragma once

#include "engine/engine.h"
#include "support/diagnostics.h"

namespace kloupe::reduce {

struct Options {
  engine::RunOptions run;
  uint64_t finding = 1; ///< Its number in the order in which `kloupe run` reports them.
  /// Findings for which this holds are not counted.
  std::function<bool(const findings::Finding &)> suppresses;
  /// Keep what the kernel writes, and so all its work-groups, rather than a finding.
  bool keepResults = false;
  bool rename = false;
  Diagnostics diagnostics; ///< Told of each step that had to be left out.
};

struct Size {
  uint64_t sourceFiles = 0;
  uint64_t sourceLines = 0;
  uint64_t groups = 0;
  uint64_t inputBytes = 0;
};

struct Reproducer {
  launch::Launch launch;                    ///< With one source, kernel.cl, or with PTX.
  std::optional<findings::Finding> finding; ///< As this launch gives it. None with keepResults.
  Size before;
  Size after;
  uint64_t readableStrings = 0; ///< String literals whose text is still there.
};

/// Fails if the launch has no such finding, or if it cannot be kept.
Reproducer reduce(launch::Launch launch, const Options &options);

/// Fails unless the folder is new or empty: files of the user's must not be replaced, nor sent
/// along by mistake.
void checkFolder(const std::string &folder);
/// Writes launch.json with its files, and for a source reproduce.c. After a failure the folder is
/// as it was.
void writeReproducer(const Reproducer &reproducer, const std::string &folder);

uint64_t countBytes(const launch::RangeSet &bytes);

} // namespace kloupe::reduce
