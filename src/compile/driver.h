// Clang's driver, for the languages whose system headers only it can find.
#pragma once

#include <string>
#include <vector>

namespace kloupe::compile {

/// The `clang -cc1` arguments, without the input file, that the clang command would use for
/// `words` on a host of this triple. Fails with the driver's first error.
std::vector<std::string> askDriver(const std::string &triple,
                                   const std::vector<std::string> &words);

} // namespace kloupe::compile
