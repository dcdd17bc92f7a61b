#include "reduce/rename.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::reduce {
namespace {

bool isKnownPragma(const std::string &text) {
  for (const char *name : {"OPENCL ", "STDC ", "unroll", "nounroll", "pack ", "clang "})
    if (text.starts_with(fmt::format("#pragma {}", name)))
      return true;
  return false;
}

void dropRemarks(Item &item) {
  std::vector<Token> kept;
  std::string lineBreak; // That of a dropped token passes to the next, which may share its line.
  for (Token &token : item.tokens) {
    if (token.kind == Token::Kind::Comment ||
        (token.kind == Token::Kind::Pragma && !isKnownPragma(token.text))) {
      if (!lineBreak.starts_with('\n'))
        lineBreak = token.before.starts_with('\n') ? token.before : " ";
      continue;
    }
    if (!lineBreak.empty() && (kept.empty() || !token.before.starts_with('\n')))
      token.before = lineBreak;
    lineBreak.clear();
    kept.push_back(std::move(token));
  }
  item.tokens = std::move(kept);
}

/// Where the conversion of printf that starts at `at` ends, or `at` if it is none.
size_t conversionEnd(const std::string &text, size_t at) {
  size_t last = text.find_first_not_of("-+ #0123456789.vhl", at + 1);
  bool ends = last != std::string::npos &&
              std::string_view("diouxXfFeEgGaAcsp%").find(text[last]) != std::string_view::npos;
  return ends ? last : at;
}

/// Of the escape at `at`, if it gives a character by its number. Otherwise 0.
size_t numericEscapeLength(const std::string &literal, size_t at) {
  char kind = literal[at + 1];
  if (kind == 'u' || kind == 'U')
    return kind == 'u' ? 6 : 10;
  if (kind == 'x')
    return literal.find_first_not_of("0123456789abcdefABCDEF", at + 2) - at;
  size_t digits = std::min<size_t>(literal.find_first_not_of("01234567", at + 1) - at - 1, 3);
  return digits == 0 ? 0 : digits + 1;
}

void blank(std::string &literal) {
  for (size_t at = literal.find('"') + 1; at + 1 < literal.size(); ++at) {
    if (literal[at] == '%') {
      at = conversionEnd(literal, at);
    } else if (literal[at] != '\\') {
      literal[at] = 'x';
    } else if (size_t length = numericEscapeLength(literal, at)) {
      literal.replace(at, length, "x");
    } else {
      ++at;
    }
  }
}

} // namespace

std::string renameIdentifiers(Source &source, const UserNames &names, const std::string &kernel) {
  std::map<std::string, std::string> renamed;
  std::map<NameKind, unsigned> counts;
  auto newName = [&](const std::string &name, NameKind kind) {
    std::string &entry = renamed[name];
    while (entry.empty() || names.contains(entry))
      entry = fmt::format("{}{}", static_cast<char>(kind), ++counts[kind]);
    return entry;
  };
  for (Item &item : source) {
    dropRemarks(item);
    for (Token &token : item.tokens) {
      if (token.kind != Token::Kind::Identifier || token.role == Token::Role::Builtin)
        continue;
      // Merging units may have added a suffix to a name.
      auto known = names.find(token.text);
      if (known == names.end())
        known = names.find(token.text.substr(0, token.text.rfind(unitSuffix)));
      if (known != names.end())
        token.text = newName(token.text, known->second);
    }
  }
  return newName(kernel, NameKind::Function);
}

void blankStrings(Source &source, const std::function<bool(const std::string &)> &chosen) {
  for (Item &item : source)
    for (Token &token : item.tokens)
      if (token.kind == Token::Kind::String && chosen(token.text))
        blank(token.text);
}

size_t countStrings(const Source &source) {
  size_t count = 0;
  for (const Item &item : source)
    count += std::ranges::count(item.tokens, Token::Kind::String, &Token::kind);
  return count;
}

} // namespace kloupe::reduce
