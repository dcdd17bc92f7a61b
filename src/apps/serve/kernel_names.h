// The names by which a user knows a C++ kernel.
#pragma once

#include <string>
#include <vector>

namespace kloupe::serve {

/// From the symbol itself to the shortest, by way of "ns::scale<float>" and "ns::scale" to
/// "scale".
std::vector<std::string> namesOfKernel(const std::string &symbol);

} // namespace kloupe::serve
