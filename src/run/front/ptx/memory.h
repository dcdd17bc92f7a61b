// What loads, stores and atomics share: their order and scope, and what is decided of them once the
// whole kernel is known.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// Takes the order and the scope. Nothing if the instruction states no order.
std::optional<Site> takeOrder(Instruction &instruction);
/// Takes .cta, .cluster, .gpu or .sys. Without one, it is the device.
Scope takeScope(Instruction &instruction);
/// Lets a warp that runs in lock-step come together before an access.
void approachMemory(Lifter &lifter, std::optional<PtxSpace> space, bool isPlain);

/// Marks the stores of Build::item that may only pass on what was loaded, or never set.
void markCopies(Build &build);
/// In a kernel that polls a volatile address, volatile accesses are the relaxed atomics that PTX
/// takes them for. In any other, volatile is taken for an attempt to do without synchronization.
void settleVolatileAccesses(Build &build);

} // namespace kloupe::engine::ptx
