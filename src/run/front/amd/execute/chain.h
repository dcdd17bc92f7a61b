// The quick way through a kernel, as threaded code. All that can be known before a wave runs has
// been decided: where each operand lies, whether EXEC is full, and which denormals count. A link
// that meets anything else, such as an unset source, stops, and its step takes the long way.
#pragma once

#include "front/amd/execute/machine.h"
#include "front/amd/execute/tally.h"

#include <span>

namespace kloupe::amd {

class Chain {
public:
  struct Options {
    bool flushesFloats = false;
    bool followsWaits = true;
    std::span<const Tally> tallies; ///< For a profile.
    bool onlyCounts = false;        ///< Every step takes the long way, so any mode will do.
  };

  Chain(std::span<const Step> steps, uint32_t entry, const Target &target, Options options);

  /// Runs from Wave::next. Gives true if it has stopped at a step that must take the long way. The
  /// wave's modes must be usual, and flush as the chain does.
  bool run(Machine &machine) const;

private:
  /// The whole kernel for a full EXEC, and then again for any other.
  std::vector<Link> links;
  /// Where each step starts in those two.
  std::vector<std::array<uint32_t, 2>> starts;
  std::vector<VectorRegister> constants;
};

} // namespace kloupe::amd
