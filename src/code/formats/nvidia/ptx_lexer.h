// PTX text as tokens. Statements may span lines or share one, so nothing else looks at lines.
#pragma once

#include "support/diagnostics.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace kloupe::formats::nvidia {

struct Token {
  enum Kind : uint8_t {
    End,
    Name,      ///< With any suffixes: `%tid.x`, `ld.shared::cta.u32`.
    Directive, ///< One dotted word: `.reg`.
    Number,
    String, ///< With its quotes.
    Mark,   ///< Any other single character.
  };

  Kind kind = End;
  uint32_t line = 0;
  std::string_view text;

  bool is(char mark) const { return kind == Mark && text[0] == mark; }
  const char *end() const { return text.data() + text.size(); }
};

/// Warnings about one PTX file, each with its line. Only the first few are shown.
class PtxWarnings {
public:
  explicit PtxWarnings(Diagnostics destination) : diagnostics(std::move(destination)) {}

  template <typename... Args>
  void at(uint32_t line, fmt::format_string<Args...> text, Args &&...args) {
    if (++count <= shown)
      diagnostics.warn("line {}: {}", line, fmt::format(text, std::forward<Args>(args)...));
  }
  /// A warning about text whose meaning is lost, so that it may be shown but must not be run.
  template <typename... Args>
  void damaged(uint32_t line, fmt::format_string<Args...> text, Args &&...args) {
    const std::string message = fmt::format(text, std::forward<Args>(args)...);
    if (damage.empty())
      damage = fmt::format("line {}: {}", line, message);
    at(line, "{}", message);
  }
  const std::string &firstDamage() const { return damage; }
  /// Says how many were not shown.
  void finish() const {
    if (count > shown)
      diagnostics.warn("and {} more like these", count - shown);
  }

private:
  static constexpr uint64_t shown = 25;

  Diagnostics diagnostics;
  uint64_t count = 0;
  std::string damage;
};

class PtxLexer {
public:
  /// `warnings` may be null.
  explicit PtxLexer(std::string_view text, PtxWarnings *warnings = nullptr);

  const Token &peek() const { return current; }
  bool atEnd() const { return current.kind == Token::End; }
  Token take();
  /// Takes the next token if it is `mark`.
  bool accept(char mark);
  bool accept(std::string_view word);
  std::optional<uint64_t> acceptInteger();
  /// The text from the next token on.
  std::string_view rest() const { return {current.text.data(), limit}; }
  /// Where the token that was last taken ends.
  const char *takenEnd() const { return previousEnd; }

private:
  void scan();
  void skipBlanks();
  void skipComment();
  void skipPreprocessorLine();
  void skipLine();
  void scanWord(bool withDots);
  void scanString();
  void checkAscii(std::string_view text);
  char ahead(size_t distance) const { return limit - at > ptrdiff_t(distance) ? at[distance] : 0; }

  const char *at;
  const char *limit;
  const char *previousEnd;
  uint32_t line = 1;
  Token current;
  PtxWarnings *warnings;
  bool sawNonAscii = false;
};

/// `text` without comments, on one line, with commas spaced evenly.
std::string tidyPtx(std::string_view text);

/// A name without its dotted suffixes: `ld` of `ld.global.u32`, `%tid` of `%tid.x`.
inline std::string_view stem(std::string_view name) { return name.substr(0, name.find('.')); }

} // namespace kloupe::formats::nvidia
