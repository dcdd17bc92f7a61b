// Demangling names that come from a file.
#pragma once

#include <string>
#include <string_view>

namespace kloupe::formats {

/// As llvm::demangle, but a name that is too long, or would unfold into too much, stays as it is.
std::string demangle(std::string_view name);

} // namespace kloupe::formats
