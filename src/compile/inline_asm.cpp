#include "compile/inline_asm.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace kloupe::compile {
namespace {

/// `%0` is an operand and `%c0` one with a modifier; a register's name has two letters or more.
std::string escapeInLiteral(llvm::StringRef literal) {
  std::string result;
  for (size_t at = 0; at < literal.size(); ++at) {
    result += literal[at];
    if (literal[at] != '%')
      continue;
    if (literal.substr(at).starts_with("%%"))
      result += literal[++at];
    else if (literal.substr(at + 1).take_while(llvm::isAlpha).size() >= 2)
      result += '%';
  }
  return result;
}

} // namespace

std::string escapeRegisterNames(std::string_view source) {
  const std::string text(source); // The lexer needs a terminator.
  const clang::LangOptions language = [] {
    clang::LangOptions options;
    options.LineComment = true;
    return options;
  }();
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  std::string result;
  size_t copied = 0;
  bool inTemplate = false;
  for (clang::Token token; !lexer.LexFromRawLexer(token);) {
    if (token.is(clang::tok::raw_identifier)) {
      inTemplate |= token.getRawIdentifier().trim('_') == "asm";
    } else if (token.isOneOf(clang::tok::colon, clang::tok::coloncolon, clang::tok::r_paren,
                             clang::tok::semi)) {
      inTemplate = false;
    } else if (inTemplate && token.is(clang::tok::string_literal)) {
      // A statement without operands is taken as it stands.
      const size_t start = token.getLiteralData() - text.data();
      const size_t end = start + token.getLength();
      clang::Lexer ahead({}, language, text.data(), text.data() + end, text.data() + text.size());
      clang::Token next;
      while (!ahead.LexFromRawLexer(next) && next.is(clang::tok::string_literal)) {
      }
      if (next.is(clang::tok::r_paren))
        continue;
      result += text.substr(copied, start - copied);
      result += escapeInLiteral(source.substr(start, end - start));
      copied = end;
    }
  }
  return result + text.substr(copied);
}

} // namespace kloupe::compile
