// The preprocessing directives of a source, without a compiler.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kloupe::clsource {

struct Directive {
  std::string name; ///< "include".
  std::string rest; ///< On one line, without comments or space around it.
  size_t begin = 0; ///< Where its # is in the text.
  size_t end = 0;   ///< Where its last line ends.
};

/// All of them, whichever branch of a conditional they are in.
std::vector<Directive> findDirectives(std::string_view text);

/// Identifiers, numbers, quoted literals, "##" and single characters. White space is one " ".
std::vector<std::string> splitTokens(std::string_view line);
bool isIdentifier(std::string_view token);
/// Of the identifier or number that `text` starts with.
size_t wordLength(std::string_view text);

} // namespace kloupe::clsource
