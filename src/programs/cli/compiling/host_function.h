// `build --function`: one function of a C or C++ program as assembly.
#pragma once

#include <string>
#include <vector>

namespace kloupe::cli {

/// `options` are Clang's, as typed. Returns the exit status.
int buildHostFunction(const std::vector<std::string> &sources, const std::string &function,
                      const std::vector<std::string> &options, const std::string &folder,
                      bool json);

/// The words of a host compiler's options, which `flag` gave. Fails if a quote is left open.
std::vector<std::string> hostOptionWords(std::string_view flag, const std::string &options);

} // namespace kloupe::cli
