#include "formats/nvidia/ptx_variables.h"

#include "formats/nvidia/ptx_constants.h"
#include "support/error.h"

#include <algorithm>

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
  if (directive == ".global")
    return PtxSpace::Global;
  if (directive == ".const")
    return PtxSpace::Constant;
  if (directive == ".tex" || directive == ".surf" || directive == ".sreg")
    return PtxSpace::Other;
  return std::nullopt;
}

void skipPast(PtxLexer &lexer, char closer) {
  while (!lexer.atEnd() && !lexer.peek().is(';') && !lexer.take().is(closer)) {
  }
}

/// Reads all that stands before the name.
PtxVariable parseAttributes(PtxLexer &lexer) {
  PtxVariable variable;
  variable.line = lexer.peek().line;
  variable.space = spaceNamed(lexer.take().text).value_or(PtxSpace::Other);
  if (lexer.accept('[')) // the bank of PTX 1's .const[2]
    skipPast(lexer, ']');
  const char *start = lexer.peek().text.data();
  std::optional<uint64_t> alignment;
  bool pointer = false; // What follows .ptr describes the memory pointed at.
  while (lexer.peek().kind == Token::Directive) {
    std::string_view word = lexer.take().text;
    if (word == ".align") {
      std::optional<uint64_t> value = lexer.acceptInteger();
      if (!pointer)
        alignment = value;
    } else if (word == ".attribute") {
      variable.isManaged = lexer.accept('(') && lexer.accept(".managed");
      skipPast(lexer, ')');
    } else if (word == ".ptr") {
      pointer = true;
    } else if (word == ".v2" || word == ".v4" || word == ".v8") {
      variable.lanes = word[2] - '0';
    } else if (pointer && startsVariable(word)) {
      variable.pointee = word;
    } else if (const std::optional<PtxType> type = findPtxType(word.substr(1))) {
      variable.element = *type;
      variable.bytes = type->bytes();
      variable.type = word;
    }
  }
  if (variable.type.empty() && lexer.takenEnd() > start)
    variable.type = {start, static_cast<size_t>(lexer.takenEnd() - start)};
  variable.bytes *= variable.lanes;
  variable.isPointer = pointer;
  variable.alignment = std::max<uint64_t>(alignment.value_or(variable.bytes), 1);
  return variable;
}

/// Far past every limit, yet sums of many such sizes do not overflow.
uint64_t saturatingProduct(uint64_t left, uint64_t right) {
  constexpr uint64_t largest = uint64_t{1} << 40;
  return right != 0 && left > largest / right ? largest : left * right;
}

uint64_t parseExtent(PtxLexer &lexer) {
  if (!startsConstant(lexer))
    return 0;
  const uint32_t line = lexer.peek().line;
  return withContext(fmt::format("line {}", line), [&] { return parseConstant(lexer).bits; });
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
    variable.dimensions.push_back(parseExtent(lexer));
    variable.bytes = saturatingProduct(variable.bytes, variable.dimensions.back());
    skipPast(lexer, ']');
  }
  return variable;
}

/// Gives `array[]` the length of its initializer, whose outer braces hold `members`.
void completeExtent(PtxVariable &variable, uint64_t members, bool membersAreBraced) {
  uint64_t rowBytes = variable.element.bytes() * uint64_t{variable.lanes};
  for (size_t axis = 1; axis < variable.dimensions.size(); ++axis)
    rowBytes = saturatingProduct(rowBytes, variable.dimensions[axis]);
  if (rowBytes == 0)
    return;
  variable.dimensions.front() =
      membersAreBraced ? members : (members * variable.element.bytes() + rowBytes - 1) / rowBytes;
  variable.bytes = saturatingProduct(rowBytes, variable.dimensions.front());
}

/// Finds where the initializer ends and which names it holds, and leaves its values for later.
void skimInitializer(PtxLexer &lexer, InitializedVariable &declared) {
  const char *start = lexer.peek().text.data();
  uint64_t members = 1;
  bool membersAreBraced = false;
  for (uint64_t depth = 0; !lexer.atEnd() && !lexer.peek().is(';');) {
    if (depth == 0 && (lexer.peek().is(',') || lexer.peek().is('}')))
      break;
    const Token token = lexer.take();
    if (token.is('{'))
      membersAreBraced |= ++depth > 1;
    else if (token.is('}'))
      --depth;
    else if (token.is(',') && depth == 1 && !lexer.peek().is('}'))
      ++members;
    else if (token.kind == Token::Name)
      declared.mentions.push_back(token.text);
  }
  PtxVariable &variable = declared.variable;
  variable.initializer = {start, std::max(start, lexer.takenEnd())};
  if (!variable.dimensions.empty() && variable.dimensions.front() == 0)
    completeExtent(variable, members, membersAreBraced);
}

} // namespace

bool startsVariable(std::string_view directive) { return spaceNamed(directive).has_value(); }

std::optional<PtxLinkage> linkageNamed(std::string_view directive) {
  if (directive == ".visible")
    return PtxLinkage::Visible;
  if (directive == ".extern")
    return PtxLinkage::External;
  if (directive == ".weak" || directive == ".common")
    return PtxLinkage::Weak;
  return std::nullopt;
}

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
      warnings.damaged(line, "the declaration has no name");
      break;
    }
    declared.push_back({*variable, {}});
    if (lexer.accept('='))
      skimInitializer(lexer, declared.back());
  } while (lexer.accept(','));
  if (!lexer.accept(';'))
    warnings.damaged(line, "the declaration does not end with ';'");
  return declared;
}

} // namespace kloupe::formats::nvidia
