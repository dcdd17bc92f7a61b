// Reading what other tools printed: link maps and backtraces.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kloupe::hostcode {

/// The text as its tool wrote it: without what a terminal, a web page or an editor adds on the way,
/// which is colours, no-break spaces and a byte-order mark. Fails on UTF-16.
std::string pastedText(std::string_view text);

/// Removes the first word from `text` and returns it.
std::string_view takeWord(std::string_view &text);
/// Hexadecimal, with or without 0x.
std::optional<uint64_t> parseHex(std::string_view word);

} // namespace kloupe::hostcode
