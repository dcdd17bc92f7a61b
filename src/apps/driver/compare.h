// Compares what two runs of a launch left in its buffers.
#pragma once

#include "launch/launch.h"

namespace kloupe::driver {

/// Correct compilers and math libraries differ in the last bits, and a few operations add that up.
constexpr uint64_t defaultUlps = 64;

struct Difference {
  std::optional<size_t> argument; ///< None for memory that only stored pointers lead to.
  uint64_t address = 0;           ///< Of such memory.
  launch::Scalar element = launch::Scalar::UChar;
  uint64_t elements = 0;
  uint64_t count = 0;      ///< Of the elements that differ at all.
  uint64_t mismatches = 0; ///< Of those that differ by more than is allowed.
  /// The first mismatch, or if there is none the first difference.
  uint64_t first = 0;
  std::string expected;
  std::string actual;
  /// For floating-point elements. It leaves out pairs in which only one is NaN, which always
  /// mismatch.
  std::optional<uint64_t> mostUlps;

  /// One line. The names say where each side's value came from.
  std::string describe(const std::string &expectedName, const std::string &actualName) const;
};

/// One entry for each argument, and each memory that none shows, whose `bytes` in `launch` differ
/// from its `output`. All NaNs are equal, and so are the two zeros.
std::vector<Difference> compareWithOutputs(const launch::Launch &launch, uint64_t allowedUlps);

/// The same for two launches that have run. Fails if their buffers do not correspond.
std::vector<Difference> compareLaunches(launch::Launch variant, const launch::Launch &baseline,
                                        uint64_t allowedUlps);

bool agree(const std::vector<Difference> &differences);

} // namespace kloupe::driver
