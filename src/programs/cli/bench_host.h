// `bench` for a C or C++ program against an edited function.
#pragma once

#include "cli/bench_arguments.h"

namespace kloupe::cli {

/// Returns the exit status.
int benchHostProgram(const BenchArguments &arguments);

} // namespace kloupe::cli
