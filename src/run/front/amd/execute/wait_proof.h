// Proves that no path through a kernel lacks a wait, so that its waves need not follow what is in
// flight. It applies the rules of waits.h to all lanes, along every path at once.
#pragma once

#include "front/amd/execute/step.h"

#include <span>

namespace kloupe::amd {

enum class WaitProof : uint8_t {
  None,
  IfFlatIsGlobal, ///< Up to gfx8 there is no other way to reach global memory by address.
  Whole,
};

WaitProof proveWaits(std::span<const Step> steps, uint32_t entry, const Target &target);

} // namespace kloupe::amd
