// Colour, and keeping untrusted text from driving the terminal.
#pragma once

#include <string>
#include <string_view>

namespace kloupe {

bool isTerminal(int descriptor);
/// A terminal, with NO_COLOR unset.
bool wantsColour(int descriptor);

enum class Style : unsigned char { Bold, Dim, Red, Green, Yellow, Blue, Magenta, Cyan };

/// `text` in `style`, or unchanged if `colour` is false.
std::string styled(std::string_view text, Style style, bool colour);

/// `text` with control characters and bytes that are not UTF-8 written as \xNN. Tabs stay.
std::string printable(std::string_view text);
/// The same, but line feeds stay too.
std::string printableLines(std::string_view text);

} // namespace kloupe
