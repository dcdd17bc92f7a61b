// What a reduction must keep, a finding or the results, and whether a smaller launch still has it.
#pragma once

#include "reduce/groups.h"
#include "reduce/reduce.h"

namespace kloupe::reduce {

/// What a run of a candidate gave, if that is what is to be kept.
struct Success {
  std::optional<findings::Finding> finding;
  std::vector<launch::RangeSet> read;
};

class Goal {
public:
  /// Whether a place in a candidate is one in the original.
  using SamePlace = std::function<bool(const findings::Frame &, const findings::Frame &original)>;

  /// Runs the launch, gives it its local size, and drops what only a capture has.
  Goal(launch::Launch &launch, const Options &asked);

  std::optional<findings::Finding> finding; ///< None if the results are to be kept.

  std::string_view name() const { return finding ? "finding" : "result"; }
  /// Runs a copy of the candidate, or only those of its groups.
  std::optional<Success> attempt(launch::Launch candidate, const Groups &groups,
                                 const SamePlace &samePlace) const;
  /// The groups in which the finding was seen.
  Groups suspects(const launch::Launch &launch) const;

private:
  engine::RunOptions runOptions() const;

  const Options &options;
  std::vector<launch::Memory> results;
  double patience = 0;
};

/// Forgets the bytes that the kernel does not read.
void keepReadBytes(launch::Launch &launch, const std::vector<launch::RangeSet> &read);
Size sizeOf(const launch::Launch &launch, std::span<const std::string_view> texts);

} // namespace kloupe::reduce
