#include "formats/nvidia/ptx_operands.h"

#include "support/error.h"

#include <charconv>

namespace kloupe::formats::nvidia {
namespace {

/// `[texture, {x, y}]` is the deepest that PTX has.
constexpr unsigned deepestNesting = 4;

class OperandParser {
public:
  explicit OperandParser(const PtxStatement &statement)
      : lexer(statement.operands), isCall(stem(statement.opcode) == "call") {}

  std::vector<PtxOperand> parseAll() {
    std::vector<PtxOperand> operands;
    if (lexer.atEnd())
      return operands;
    do
      operands.push_back(parsePair());
    while (lexer.accept(','));
    if (!lexer.atEnd())
      fail("'{}' is not expected among the operands", lexer.peek().text);
    return operands;
  }

private:
  PtxOperand parsePair() {
    PtxOperand first = parse(0);
    if (!lexer.accept('|'))
      return first;
    return {.kind = PtxOperand::Pair, .parts = {std::move(first), parse(0)}};
  }

  PtxOperand parse(unsigned depth) {
    if (depth > deepestNesting)
      fail("an operand is nested too deeply");
    if (lexer.accept('{'))
      return parseGroup(PtxOperand::Vector, '}', depth);
    if (lexer.accept('[')) {
      PtxOperand address = parseGroup(PtxOperand::Address, ']', depth);
      lexer.accept(".unified");
      return address;
    }
    if (isCall && depth == 0 && lexer.accept('('))
      return parseGroup(PtxOperand::List, ')', depth);
    if (startsConstant(lexer))
      return {.kind = PtxOperand::Constant, .constant = parseConstant(lexer)};
    return parseName(depth);
  }

  PtxOperand parseGroup(PtxOperand::Kind kind, char closer, unsigned depth) {
    PtxOperand group{.kind = kind};
    if (kind == PtxOperand::List && lexer.accept(closer))
      return group;
    do
      group.parts.push_back(parse(depth + 1));
    while (lexer.accept(','));
    if (!lexer.accept(closer))
      fail("'{}' is missing", closer);
    return group;
  }

  PtxOperand parseName(unsigned depth) {
    PtxOperand operand;
    operand.negated = lexer.accept('!') || lexer.accept('-');
    const Token token = lexer.take();
    if (token.kind != Token::Name)
      fail("an operand is missing{}",
           token.kind == Token::End ? "" : fmt::format(" before '{}'", token.text));
    if (token.text == "_")
      return {.kind = PtxOperand::Sink};
    operand.name = stem(token.text);
    if (operand.name.size() != token.text.size())
      operand.suffix = token.text.substr(operand.name.size() + 1);
    if (lexer.accept('[')) {
      operand.parts.push_back(parse(depth + 1));
      if (!lexer.accept(']'))
        fail("']' is missing");
    }
    if (lexer.peek().is('+') || lexer.peek().is('-'))
      operand.constant = parseConstant(lexer);
    if (operand.constant.isFloat())
      fail("the offset from {} is not an integer", operand.name);
    return operand;
  }

  PtxLexer lexer;
  bool isCall;
};

} // namespace

std::vector<PtxOperand> parseOperands(const PtxStatement &statement) {
  return OperandParser(statement).parseAll();
}

PtxNames::PtxNames(const PtxDetail &parsed, const PtxBody &function)
    : module(parsed), body(function) {
  for (const PtxVariable &variable : body.variables)
    (variable.numbered ? numbered : plain)[{variable.name, variable.scope}] = &variable;
}

const PtxVariable *PtxNames::find(std::string_view name, uint32_t scope) const {
  const std::string_view prefix = name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint64_t number = UINT64_MAX;
  if (const std::string_view digits = name.substr(prefix.size());
      digits == "0" || !digits.starts_with('0'))
    std::from_chars(digits.begin(), digits.end(), number);
  for (;; scope = body.scopeParents[scope]) {
    if (auto found = numbered.find({prefix, scope});
        found != numbered.end() && number < found->second->count)
      return found->second;
    if (auto found = plain.find({name, scope}); found != plain.end())
      return found->second;
    if (scope == ptxParameterScope)
      break;
  }
  const auto found = module.variables.find(name);
  return found == module.variables.end() ? nullptr : &found->second;
}

} // namespace kloupe::formats::nvidia
