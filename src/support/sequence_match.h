// Lines up two sequences, as diff does.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kloupe {

struct Match {
  size_t left = 0;
  size_t right = 0;

  bool operator==(const Match &) const = default;
};

/// The positions of a common subsequence, in order. It is a longest one unless the sequences
/// differ in thousands of places, where that would take too long to find.
std::vector<Match> matchSequences(std::span<const uint64_t> left, std::span<const uint64_t> right);

} // namespace kloupe
