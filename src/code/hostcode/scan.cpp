#include "hostcode/scan.h"

#include "support/text.h"

#include <charconv>

namespace kloupe::hostcode {

std::string pastedText(std::string_view text) {
  constexpr std::string_view noBreakSpace = "\xc2\xa0";
  text = plainText(text);
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    size_t end = text.starts_with("\x1b[") ? text.find_first_not_of("0123456789;", 2) : text.npos;
    if (end != text.npos && (text[end] == 'm' || text[end] == 'K')) {
      text.remove_prefix(end + 1);
    } else if (text.starts_with(noBreakSpace)) {
      result += ' ';
      text.remove_prefix(noBreakSpace.size());
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string_view takeWord(std::string_view &text) {
  text = trim(text);
  std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  return word;
}

std::optional<uint64_t> parseHex(std::string_view word) {
  if (word.starts_with("0x") || word.starts_with("0X"))
    word.remove_prefix(2);
  uint64_t value = 0;
  auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, 16);
  if (error != std::errc() || end != word.data() + word.size())
    return std::nullopt;
  return value;
}

} // namespace kloupe::hostcode
