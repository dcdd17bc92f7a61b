// Puts the checks into the flattened kernel, before any optimizer has seen it.
#pragma once

namespace kloupe::engine {

class Build;

/// Afterwards Build::item uses only the host's memory, the runtime's entry points, pure builtins,
/// and the markers Suspend and Leave.
void instrument(Build &build);

} // namespace kloupe::engine
