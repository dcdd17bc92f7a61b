#include "formats/nvidia/ptx_variables.h"

#include <algorithm>
#include <charconv>

namespace kloupe::formats::nvidia {
namespace {

std::optional<PtxSpace> spaceNamed(std::string_view directive) {
  if (directive == ".reg")
    return PtxSpace::Register;
  if (directive == ".param")
    return PtxSpace::Parameter;
  if (directive == ".local")
    return PtxSpace::Local;
  if (directive == ".shared")
    return PtxSpace::Shared;
  if (directive == ".global" || directive == ".const" || directive == ".tex" ||
      directive == ".surf" || directive == ".sreg")
    return PtxSpace::Other;
  return std::nullopt;
}

/// The size of a type such as .u32, .bf16 or .f16x2; 0 for any other word.
uint64_t typeBytes(std::string_view directive) {
  if (directive == ".texref" || directive == ".samplerref" || directive == ".surfref")
    return 8;
  size_t digits = directive.find_first_not_of(".bsuf");
  if (digits == std::string_view::npos)
    return 0;
  uint32_t bits = 0;
  std::from_chars(directive.data() + digits, directive.data() + directive.size(), bits);
  return (directive.ends_with("x2") ? 2 : 1) * uint64_t{bits / 8};
}

void skipPast(PtxLexer &lexer, char closer) {
  while (!lexer.atEnd() && !lexer.peek().is(';') && !lexer.take().is(closer)) {
  }
}

/// Reads all that stands before the name.
PtxVariable parseAttributes(PtxLexer &lexer) {
  PtxVariable variable;
  variable.space = spaceNamed(lexer.take().text).value_or(PtxSpace::Other);
  if (lexer.accept('[')) // the bank of PTX 1's .const[2]
    skipPast(lexer, ']');
  const char *start = lexer.peek().text.data();
  uint64_t lanes = 1;
  std::optional<uint64_t> alignment;
  bool pointer = false; // What follows .ptr describes the memory pointed at.
  while (lexer.peek().kind == Token::Directive) {
    std::string_view word = lexer.take().text;
    if (word == ".align") {
      std::optional<uint64_t> value = lexer.acceptInteger();
      if (!pointer)
        alignment = value;
    } else if (word == ".attribute") {
      skipPast(lexer, ')');
    } else if (word == ".ptr") {
      pointer = true;
    } else if (word == ".v2" || word == ".v4" || word == ".v8") {
      lanes = word[2] - '0';
    } else if (pointer && startsVariable(word)) {
      variable.pointee = word;
    } else if (uint64_t bytes = typeBytes(word)) {
      variable.bytes = bytes;
      variable.type = word;
    }
  }
  if (variable.type.empty() && lexer.takenEnd() > start)
    variable.type = {start, static_cast<size_t>(lexer.takenEnd() - start)};
  variable.bytes *= lanes;
  variable.alignment = std::max<uint64_t>(alignment.value_or(variable.bytes), 1);
  return variable;
}

std::optional<PtxVariable> parseName(PtxLexer &lexer, PtxVariable variable) {
  if (lexer.peek().kind != Token::Name)
    return std::nullopt;
  variable.name = lexer.take().text;
  if (lexer.accept('<')) {
    variable.numbered = true;
    variable.count = lexer.acceptInteger().value_or(0);
    lexer.accept('>');
  }
  while (lexer.accept('[')) {
    variable.bytes *= lexer.acceptInteger().value_or(0);
    skipPast(lexer, ']');
  }
  return variable;
}

std::vector<std::string_view> parseInitializer(PtxLexer &lexer) {
  std::vector<std::string_view> names;
  for (uint64_t depth = 0; !lexer.atEnd() && !lexer.peek().is(';');) {
    if (depth == 0 && (lexer.peek().is(',') || lexer.peek().is('}')))
      break;
    Token token = lexer.take();
    if (token.is('{'))
      ++depth;
    else if (token.is('}'))
      --depth;
    else if (token.kind == Token::Name)
      names.push_back(token.text);
  }
  return names;
}

} // namespace

bool startsVariable(std::string_view directive) { return spaceNamed(directive).has_value(); }

std::optional<PtxVariable> parseVariable(PtxLexer &lexer) {
  return parseName(lexer, parseAttributes(lexer));
}

std::vector<InitializedVariable> parseDeclaration(PtxLexer &lexer, PtxWarnings &warnings) {
  uint32_t line = lexer.peek().line;
  PtxVariable common = parseAttributes(lexer);
  std::vector<InitializedVariable> declared;
  do {
    std::optional<PtxVariable> variable = parseName(lexer, common);
    if (!variable) {
      warnings.at(line, "the declaration has no name");
      break;
    }
    declared.push_back({*variable, {}});
    if (lexer.accept('='))
      declared.back().mentions = parseInitializer(lexer);
  } while (lexer.accept(','));
  if (!lexer.accept(';'))
    warnings.at(line, "the declaration does not end with ';'");
  return declared;
}

} // namespace kloupe::formats::nvidia
