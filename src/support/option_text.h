// A compiler's options in one string, as clBuildProgram takes them. Words end at white space
// outside quotes. A backslash escapes only a quote or a space, so Windows paths survive.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe {

/// Takes the word at the very front of `text`, and gives it without its quotes. Nothing if a quote
/// is left open.
std::optional<std::string> takeOptionWord(std::string_view &text);
/// All of its words, likewise.
std::optional<std::vector<std::string>> splitOptionWords(std::string_view text);

} // namespace kloupe
