#include "support/terminal.h"

#include <fmt/core.h>
#include <utf8cpp/utf8/core.h>

#include <array>
#include <cstdlib>

#include <unistd.h>

namespace kloupe {
namespace {

/// Escapes the C0 and C1 controls in valid UTF-8.
void appendWithoutControls(std::string &result, std::string_view text, bool keepLineFeeds) {
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    bool kept = byte == '\t' || (byte == '\n' && keepLineFeeds);
    if (byte == 0xc2 && static_cast<unsigned char>(text[at + 1]) < 0xa0)
      result += fmt::format("\\xc2\\x{:02x}", static_cast<unsigned char>(text[++at]));
    else if ((byte < 0x20 && !kept) || byte == 0x7f)
      result += fmt::format("\\x{:02x}", byte);
    else
      result += text[at];
  }
}

std::string escape(std::string_view text, bool keepLineFeeds) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    size_t valid = utf8::find_invalid(text.begin(), text.end()) - text.begin();
    appendWithoutControls(result, text.substr(0, valid), keepLineFeeds);
    if (valid < text.size())
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[valid++]));
    text.remove_prefix(valid);
  }
  return result;
}

} // namespace

bool isTerminal(int descriptor) { return ::isatty(descriptor) != 0; }

bool wantsColour(int descriptor) {
  const char *noColour = std::getenv("NO_COLOR");
  const char *terminal = std::getenv("TERM");
  return isTerminal(descriptor) && !(noColour && *noColour) &&
         !(terminal && std::string_view(terminal) == "dumb");
}

std::string styled(std::string_view text, Style style, bool colour) {
  constexpr std::array codes{"1", "2", "1;31", "32", "1;33", "34", "35", "36"};
  if (!colour)
    return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<size_t>(style)], text);
}

std::string printable(std::string_view text) { return escape(text, false); }
std::string printableLines(std::string_view text) { return escape(text, true); }

} // namespace kloupe
