#include "formats/nvidia/ptx_lexer.h"

#include "support/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace kloupe::formats::nvidia {
namespace {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// Bytes past ASCII count as letters, so that such a name at least stays in one piece.
constexpr std::array<bool, 256> wordCharacters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c)
    table[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               c == '_' || c == '$' || c >= 0x80;
  return table;
}();

bool isWordCharacter(char c) { return wordCharacters[static_cast<uint8_t>(c)]; }

} // namespace

PtxLexer::PtxLexer(std::string_view text, PtxWarnings *destination)
    : at(text.data()), limit(at + text.size()), previousEnd(at), warnings(destination) {
  scan();
}

Token PtxLexer::take() {
  Token token = current;
  previousEnd = token.end();
  scan();
  return token;
}

bool PtxLexer::accept(char mark) {
  if (!current.is(mark))
    return false;
  take();
  return true;
}

bool PtxLexer::accept(std::string_view word) {
  if (current.text != word)
    return false;
  take();
  return true;
}

std::optional<uint64_t> PtxLexer::acceptInteger() {
  if (current.kind != Token::Number)
    return std::nullopt;
  std::string_view digits = take().text;
  int base = digits[0] == '0' ? 8 : 10;
  if (digits.size() > 2 && digits[0] == '0' && !isDigit(digits[1])) {
    base = (digits[1] == 'b' || digits[1] == 'B') ? 2 : 16;
    digits.remove_prefix(2);
  }
  uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return value;
}

void PtxLexer::scan() {
  skipBlanks();
  const char *start = at;
  current.line = line;
  if (at == limit) {
    current.kind = Token::End;
  } else if (isWordCharacter(*at) || (*at == '%' && isWordCharacter(ahead(1)))) {
    current.kind = isDigit(*at) ? Token::Number : Token::Name;
    scanWord(true);
  } else if (*at == '.' && isWordCharacter(ahead(1))) {
    current.kind = Token::Directive;
    scanWord(false);
  } else if (*at == '"') {
    current.kind = Token::String;
    scanString();
  } else {
    current.kind = Token::Mark;
    ++at;
  }
  current.text = {start, static_cast<size_t>(at - start)};
  checkAscii(current.text);
}

void PtxLexer::scanWord(bool withDots) {
  for (++at; at < limit; ++at) {
    if (isWordCharacter(*at) || (withDots && *at == '.' && isWordCharacter(ahead(1))))
      continue;
    if (*at != ':' || ahead(1) != ':' || !isWordCharacter(ahead(2)))
      return;
    ++at;
  }
}

void PtxLexer::scanString() {
  for (++at; at < limit && *at != '\n'; ++at) {
    if (*at == '"') {
      ++at;
      return;
    }
    if (*at == '\\' && (ahead(1) == '"' || ahead(1) == '\\'))
      ++at;
  }
  if (warnings)
    warnings->at(line, "the string is not closed");
}

void PtxLexer::skipBlanks() {
  while (at < limit) {
    if (static_cast<uint8_t>(*at) <= ' ')
      line += *at++ == '\n';
    else if (*at == '/' && (ahead(1) == '/' || ahead(1) == '*'))
      skipComment();
    else if (*at == '#')
      skipPreprocessorLine();
    else if (*at == '@' && ahead(1) == '@') // @@DWARF, the debug data of PTX 1 and 2
      skipLine();
    else
      return;
  }
}

void PtxLexer::skipLine() { at = std::find(at, limit, '\n'); }

void PtxLexer::skipComment() {
  std::string_view rest(at, limit - at);
  bool block = rest[1] == '*';
  size_t end = rest.find(block ? "*/" : "\n", 2);
  if (block && end == std::string_view::npos && warnings)
    warnings->damaged(line, "the comment is not closed");
  std::string_view comment = rest.substr(0, block && end != std::string_view::npos ? end + 2 : end);
  checkAscii(comment);
  if (block)
    line += std::ranges::count(comment, '\n');
  at += comment.size();
}

/// ptxas takes the line markers that a preprocessor leaves, but is no preprocessor itself.
void PtxLexer::skipPreprocessorLine() {
  const char *start = at + 1;
  skipLine();
  std::string_view text = trim({start, static_cast<size_t>(at - start)});
  if (warnings && !text.starts_with("line") && (text.empty() || !isDigit(text[0])))
    warnings->damaged(line, "#{} is ignored: PTX must already be preprocessed",
                      text.substr(0, text.find_first_of(" \t")));
  while (text.ends_with('\\') && at < limit) {
    ++line;
    start = ++at;
    skipLine();
    text = trim({start, static_cast<size_t>(at - start)});
  }
}

void PtxLexer::checkAscii(std::string_view text) {
  if (!warnings || sawNonAscii)
    return;
  auto found = std::ranges::find_if(text, [](char c) { return static_cast<uint8_t>(c) >= 0x80; });
  if (found == text.end())
    return;
  sawNonAscii = true;
  warnings->at(line + std::count(text.begin(), found, '\n'),
               "ptxas rejects text that is not ASCII, even in a comment");
}

std::string tidyPtx(std::string_view text) {
  std::string tidy;
  tidy.reserve(text.size());
  for (PtxLexer lexer(text); !lexer.atEnd();) {
    bool apart = lexer.peek().text.data() != lexer.takenEnd();
    Token token = lexer.take();
    if (!tidy.empty()) {
      bool opens = std::string_view("([{").find(tidy.back()) != std::string_view::npos;
      bool closes = token.is(')') || token.is(']') || token.is('}') || token.is(',');
      if (tidy.back() == ',' || (apart && !opens && !closes))
        tidy += ' ';
    }
    tidy += token.text;
  }
  return tidy;
}

} // namespace kloupe::formats::nvidia
