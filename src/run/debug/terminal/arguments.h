// The pieces that the terminal's commands parse their arguments with.
#pragma once

#include "debug/terminal/console.h"

namespace kloupe::debug {

/// Takes the first word off `text`. One in double quotes may have spaces.
std::string_view takeWord(std::string_view &text);
/// Takes "/x" off `text`, and returns the letter; 0 if there is none.
char takeFormat(std::string_view &text);
uint64_t parseNumber(std::string_view text);
/// `otherwise` if the text is empty.
uint64_t parseNumber(std::string_view text, uint64_t otherwise);
/// As Location::parse, but a line with no file is in the file of `base`, if that has one, and "+2"
/// and "-2" count from its line.
Location parseLocation(std::string_view text, SourcePlace base);

} // namespace kloupe::debug
