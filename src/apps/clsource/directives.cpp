#include "clsource/directives.h"

#include "support/text.h"

#include <algorithm>
#include <cctype>

namespace kloupe::clsource {
namespace {

bool isWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}
bool isLineEnd(char letter) { return letter == '\n' || letter == '\r'; }
bool isBlank(char letter) {
  return !isLineEnd(letter) && std::isspace(static_cast<unsigned char>(letter)) != 0;
}

/// The length of the backslash and line end that `text` starts with, or zero.
size_t spliceLength(std::string_view text) {
  if (!text.starts_with('\\'))
    return 0;
  const size_t end = text.find_first_not_of(" \t", 1); // Compilers forgive space here.
  if (end == std::string_view::npos || !isLineEnd(text[end]))
    return 0;
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

/// One that is never closed ends with its line.
size_t literalLength(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && !isLineEnd(text[at]))
    at += text[at] == '\\' ? std::max<size_t>(2, spliceLength(text.substr(at))) : 1;
  return std::min(text.size(), at < text.size() && text[at] == text[0] ? at + 1 : at);
}

size_t commentLength(std::string_view text) {
  if (text.starts_with("/*")) {
    const size_t close = text.find("*/", 2);
    return close == std::string_view::npos ? text.size() : close + 2;
  }
  size_t at = 0;
  if (text.starts_with("//"))
    while (at < text.size() && !isLineEnd(text[at]))
      at += std::max<size_t>(1, spliceLength(text.substr(at)));
  return at;
}

/// Reads one logical line, from `at` up to its end. `first` is where its first token is.
std::string readLine(std::string_view text, size_t &at, size_t &first) {
  std::string line;
  while (at < text.size() && !isLineEnd(text[at])) {
    const std::string_view rest = text.substr(at);
    if (const size_t splice = spliceLength(rest)) {
      at += splice;
    } else if (const size_t gap = isBlank(rest[0]) ? 1 : commentLength(rest)) {
      line += line.empty() ? "" : " ";
      at += gap;
    } else {
      const size_t length = rest[0] == '"' || rest[0] == '\'' ? literalLength(rest) : 1;
      first = line.empty() ? at : first;
      line += rest.substr(0, length);
      at += length;
    }
  }
  return line;
}

} // namespace

size_t wordLength(std::string_view text) {
  return std::ranges::find_if_not(text, isWordLetter) - text.begin();
}

std::vector<Directive> findDirectives(std::string_view text) {
  std::vector<Directive> directives;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size(); ++at) {
    size_t first = at;
    const std::string line = readLine(text, at, first);
    if (!line.starts_with('#'))
      continue;
    const std::string_view body = trim(std::string_view(line).substr(1));
    const size_t length = wordLength(body);
    directives.push_back(
        {std::string(body.substr(0, length)), std::string(trim(body.substr(length))), first, at});
  }
  return directives;
}

std::vector<std::string> splitTokens(std::string_view line) {
  std::vector<std::string> tokens;
  while (!line.empty()) {
    size_t length = std::max<size_t>(wordLength(line), line.starts_with("##") ? 2 : 1);
    if (line[0] == '"' || line[0] == '\'')
      length = literalLength(line);
    if (!isBlank(line[0]) && !isLineEnd(line[0]))
      tokens.emplace_back(line.substr(0, length));
    else if (!tokens.empty() && tokens.back() != " ")
      tokens.emplace_back(" ");
    line.remove_prefix(length);
  }
  return tokens;
}

bool isIdentifier(std::string_view token) {
  return !token.empty() && isWordLetter(token[0]) &&
         std::isdigit(static_cast<unsigned char>(token[0])) == 0;
}

} // namespace kloupe::clsource
