// Any bytes as text that the assembler reads back, and that is safe on a terminal.
#pragma once

#include <string>
#include <string_view>

namespace kloupe::assemble {

std::string quote(std::string_view text);
/// In quotes unless it is an identifier.
std::string quotedName(std::string_view name);

} // namespace kloupe::assemble
