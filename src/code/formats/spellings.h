// The names of functions as people type them after --kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kloupe::formats {

/// The ways to refer to a function: `name` itself and, if that is mangled, such as
/// "void ns::scale<float>(float*)", "ns::scale<float>", "ns::scale", "scale<float>" and "scale".
std::vector<std::string> spellingsOf(std::string_view name);

} // namespace kloupe::formats
