#include "support/option_text.h"

#include "support/text.h"

namespace kloupe {
namespace {

bool isSpace(char c) { return std::string_view(" \t\r\n\v\f").find(c) != std::string_view::npos; }

/// A single quote opens a quoted stretch only where a shell user would write one: at the start of a
/// word or of its value. Elsewhere it is an apostrophe in a path, and in -DSEP='x' it belongs to
/// the macro.
bool opensSingleQuote(std::string_view word, std::string_view rest) {
  const bool isCharacter =
      (rest.size() > 2 && rest[2] == '\'') || (rest.size() > 3 && rest[1] == '\\');
  return word.empty() || word == "-I" || word == "-D" || (word.ends_with('=') && !isCharacter);
}

/// In -I "C:\kernels\" the last backslash ends the path; in -DNAME="\"text\"" it escapes the quote.
bool escapesQuote(std::string_view rest, bool quoted, bool hasEscapedQuote) {
  return !quoted || hasEscapedQuote || (rest.size() > 2 && !isSpace(rest[2]));
}

} // namespace

std::optional<std::string> takeOptionWord(std::string_view &text) {
  std::string word;
  char quote = 0;
  bool hasEscapedQuote = false;
  for (; !text.empty() && (quote != 0 || !isSpace(text.front())); text.remove_prefix(1)) {
    const char c = text.front();
    if (quote != '\'' && text.starts_with("\\\"") &&
        escapesQuote(text, quote != 0, hasEscapedQuote)) {
      hasEscapedQuote = true;
      word += '"';
      text.remove_prefix(1);
    } else if (quote == 0 && text.starts_with("\\ ") && !text.starts_with("\\ -")) {
      word += ' ';
      text.remove_prefix(1);
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || (c == '\'' && opensSingleQuote(word, text)))) {
      quote = c;
    } else {
      word += c;
    }
  }
  return quote == 0 ? std::optional(word) : std::nullopt;
}

std::optional<std::vector<std::string>> splitOptionWords(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    if (trim(text.substr(0, 1)).empty())
      text.remove_prefix(1);
    else if (std::optional<std::string> word = takeOptionWord(text))
      words.push_back(std::move(*word));
    else
      return std::nullopt;
  }
  return words;
}

} // namespace kloupe
