// `bench --against` for AMD code, with no device: both sides run in the engine.
#pragma once

#include "cli/bench_arguments.h"

namespace kloupe::cli {

/// Gives the exit status, or nothing if a device is wanted or the variant is no AMD code.
std::optional<int> benchInEngine(const BenchArguments &given);

} // namespace kloupe::cli
