#include "support/text.h"

#include "support/error.h"

#include <utf8cpp/utf8/checked.h>

#include <algorithm>
#include <numeric>

#include <fnmatch.h>

namespace kloupe {
namespace {

size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      size_t replaced = diagonal + (letter != to[at - 1]);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

} // namespace

std::string_view plainText(std::string_view contents) {
  if (contents.starts_with(std::string_view("\xff\xfe\0\0", 4)) ||
      contents.starts_with(std::string_view("\0\0\xfe\xff", 4)))
    fail("the text is UTF-32; save it as UTF-8");
  if (contents.starts_with("\xff\xfe") || contents.starts_with("\xfe\xff"))
    fail("the text is UTF-16; save it as UTF-8");
  return contents.substr(contents.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> splitLines(std::string_view text) {
  // CR alone ends a line too, as compilers count them.
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  }
  return lines;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string result;
  for (const std::string &piece : pieces)
    result.append(&piece == pieces.data() ? "" : separator).append(piece);
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string validUtf8(std::string_view text) {
  // The library throws on a sequence that the end cuts short, so give it a byte to stop at.
  std::string padded = std::string(text) + ' ';
  std::string result;
  utf8::replace_invalid(padded.begin(), padded.end(), std::back_inserter(result));
  result.pop_back();
  return result;
}

bool matchesGlob(const std::string &pattern, const std::string &name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::optional<std::string> nearestSpelling(std::string_view word,
                                           std::span<const std::string> candidates) {
  std::optional<std::string> nearest;
  size_t best = std::max<size_t>(word.size() / 3, 2) + 1;
  for (const std::string &candidate : candidates) {
    if (size_t distance = editDistance(word, candidate); distance < std::min(best, word.size())) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string counted(unsigned long long count, std::string_view noun) {
  bool sibilant = noun.ends_with("ch") || noun.ends_with('s');
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : sibilant ? "es" : "s");
}

} // namespace kloupe
