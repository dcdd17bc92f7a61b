// Puts the checks into the flattened kernel, before any optimizer has seen it.
#pragma once

namespace llvm {
class Instruction;
}

namespace kloupe::engine {

class Build;

/// Afterwards Build::item uses only the host's memory, the runtime's entry points, pure builtins,
/// and the markers Suspend and Leave.
void instrument(Build &build);

/// Whether what an atomic gives or leaves depends on the order in which work-items make it.
bool showsOrder(const llvm::Instruction &atomic);

} // namespace kloupe::engine
