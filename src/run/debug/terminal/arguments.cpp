#include "debug/terminal/arguments.h"

#include "support/text.h"

#include <algorithm>
#include <charconv>

namespace kloupe::debug {

std::string_view takeWord(std::string_view &text) {
  text = trim(text);
  bool quoted = text.starts_with('"') && text.find('"', 1) != text.npos;
  size_t end = quoted ? text.find('"', 1) : std::min(text.find_first_of(" \t"), text.size());
  std::string_view word = text.substr(quoted, end - quoted);
  text = trim(text.substr(end + quoted));
  return word;
}

char takeFormat(std::string_view &text) {
  if (!text.starts_with('/'))
    return 0;
  std::string_view word = takeWord(text);
  if (word.size() != 2 || formatLetters.find(word[1]) == formatLetters.npos)
    fail("'{}' is no format; give one letter of {}", word, formatLetters);
  return word[1];
}

uint64_t parseNumber(std::string_view text) {
  uint32_t number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    fail("expected a number{}", text.empty() ? "" : fmt::format(", not '{}'", text));
  return number;
}

uint64_t parseNumber(std::string_view text, uint64_t otherwise) {
  return text.empty() ? otherwise : parseNumber(text);
}

Location parseLocation(std::string_view text, SourcePlace base) {
  if (text.find_first_of("+-") == 0) {
    if (!base.file)
      fail("there is no current line to count {} from", text);
    auto distance = static_cast<int64_t>(parseNumber(trim(text.substr(1)), 1));
    int64_t line = base.line + (text[0] == '+' ? distance : -distance);
    return {base.file->name, static_cast<uint32_t>(std::clamp<int64_t>(line, 1, UINT32_MAX))};
  }
  Location location = Location::parse(text);
  if (location.line != 0 && location.file.empty() && base.file)
    location.file = base.file->name;
  return location;
}

} // namespace kloupe::debug
