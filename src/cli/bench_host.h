// `bench` for a C or C++ program against an edited function.
#pragma once

#include "cli/bench_arguments.h"

namespace kloupe::cli {

/// Returns the exit status.
int benchHostProgram(const BenchArguments &arguments);

/// `build --function`. `options` are Clang's, as typed. Returns the exit status.
int buildHostFunction(const std::vector<std::string> &sources, const std::string &function,
                      const std::vector<std::string> &options, const std::string &folder,
                      bool json);

} // namespace kloupe::cli
