#include "clsource/option_words.h"

#include "support/option_text.h"

#include <cctype>

namespace kloupe::clsource {
namespace {

bool isSpace(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

void skipSpace(std::string_view &text) {
  while (!text.empty() && isSpace(text.front()))
    text.remove_prefix(1);
}

/// A quote that is left open takes the rest of the text, and is for the compiler to report.
std::string takeWord(std::string_view &text) {
  skipSpace(text);
  return takeOptionWord(text).value_or("");
}

BuildOption takeOption(std::string_view &text) {
  const std::string word = takeWord(text);
  if (word == "-I" || word == "-D" || word == "-s" || word == "-include")
    return {word, takeWord(text)};
  if (word.starts_with("-I") || word.starts_with("-D"))
    return {word.substr(0, 2), word.substr(2)};
  if (word.starts_with("-save-temps="))
    return {"-save-temps", word.substr(word.find('=') + 1)};
  return {word};
}

} // namespace

std::vector<BuildOption> splitBuildOptions(std::string_view text) {
  std::vector<BuildOption> options;
  for (skipSpace(text); !text.empty(); skipSpace(text)) {
    const std::string_view before = text;
    options.push_back(takeOption(text));
    options.back().spelling = before.substr(0, before.size() - text.size());
  }
  return options;
}

std::string joinBuildOptions(std::span<const BuildOption> options) {
  std::string text;
  for (const BuildOption &option : options)
    text += (text.empty() ? "" : " ") + option.spelling;
  return text;
}

} // namespace kloupe::clsource
