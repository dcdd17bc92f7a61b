// NVIDIA's compilers take `%laneid` in an asm statement, where Clang insists on `%%laneid`.
#pragma once

#include <string>
#include <string_view>

namespace kloupe::compile {

/// `source` with a second percent sign before each register name in the text of an asm statement.
std::string escapeRegisterNames(std::string_view source);

} // namespace kloupe::compile
