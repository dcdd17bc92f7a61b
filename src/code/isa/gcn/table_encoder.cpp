#include "isa/gcn/table_encoder.h"

#include "isa/gcn/fields.h"
#include "isa/gcn/immediates.h"
#include "support/error.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <optional>

namespace kloupe::isa::gcn {
namespace {

/// Splits at commas and spaces outside brackets, and drops the spaces inside them.
std::vector<std::string> tokensOf(std::string_view text) {
  std::vector<std::string> tokens(1);
  int depth = 0;
  for (char character : text) {
    depth += (character == '(' || character == '[') - (character == ')' || character == ']');
    bool isSpace = character == ' ' || character == '\t';
    if (depth == 0 && (isSpace || character == ','))
      tokens.emplace_back();
    else if (!isSpace)
      tokens.back() += character;
  }
  std::erase(tokens, "");
  return tokens;
}

bool equalWithoutSpaces(std::string_view printed, std::string_view token) {
  for (char character : printed) {
    if (character == ' ')
      continue;
    if (!token.starts_with(character))
      return false;
    token.remove_prefix(1);
  }
  return token.empty();
}

std::optional<uint32_t> numberIn(llvm::StringRef token, unsigned bits) {
  if (token.consume_front("lit(") && !token.consume_back(")"))
    return std::nullopt;
  int64_t value = 0;
  if (token.getAsInteger(0, value) || value >= int64_t{1} << bits ||
      value < -(int64_t{1} << bits) / 2)
    return std::nullopt;
  return static_cast<uint32_t>(value);
}

/// The words of one instruction, as they are filled in.
class Draft {
public:
  Draft(const OperandPrinter &spelling, const Opcode &chosen, std::string_view operands)
      : printer(spelling), opcode(chosen), tokens(tokensOf(operands)), words(chosen.bits) {}

  std::vector<uint8_t> complete() {
    // Modifiers come first, since they decide how many registers an operand has.
    for (const Operand &operand : opcode.operands)
      if (operand.isModifier())
        takeModifier(operand);
    for (const Operand &operand : opcode.operands)
      if (!operand.isModifier())
        takeOperand(operand);
    if (next < tokens.size())
      fail("{} does not take '{}'", opcode.mnemonic, tokens[next]);
    std::vector<uint8_t> bytes(printer.measure(opcode, words));
    std::memcpy(bytes.data(), &words, bytes.size());
    return bytes;
  }

private:
  bool spells(const Operand &operand, Words candidate, std::string_view token) const {
    OperandPrinter::Buffer text;
    unsigned size = 4;
    const char *end = printer.writeOne(text.data(), opcode, operand, candidate, size);
    return end && size == 4 && equalWithoutSpaces({text.data(), end}, token);
  }

  bool search(const Operand &operand, std::string_view token) {
    for (unsigned signs = 0; signs < (operand.negate.width == 0 ? 1U : 4U); ++signs) {
      Words base = operand.absolute.put(operand.negate.put(words, signs & 1), signs >> 1);
      for (Words value = 0; value < Words{1} << operand.field.width; ++value) {
        if (spells(operand, operand.field.put(base, value), token)) {
          words = operand.field.put(base, value);
          return true;
        }
      }
    }
    return false;
  }

  bool setNumber(BitField field, llvm::StringRef token) {
    std::optional<uint32_t> value = numberIn(token, field.width);
    if (value)
      words = field.put(words, *value);
    return value.has_value();
  }

  bool setLiteral(const Operand &operand, std::string_view token) {
    if (operand.literal == Literal::None && operand.kind != Kind::ScalarOffset)
      return false;
    words = operand.field.put(words, code::literal);
    if (!setNumber(field::secondWord, token))
      return false;
    if (literal && *literal != field::secondWord.get(words))
      fail("{} has room for one literal, so 0x{:x} would be dropped", opcode.mnemonic, *literal);
    literal = field::secondWord.get(words);
    return printer.measure(opcode, words) != 0;
  }

  bool setModifier(const Operand &operand, llvm::StringRef token) {
    switch (operand.kind) {
    case Kind::NamedNumber:
    case Kind::NamedMask:
      return token.consume_front(operand.name) && token.consume_front(":") &&
             setNumber(operand.field, token);
    case Kind::Swizzle:
      return token.starts_with("offset:") && search(operand, token);
    default:
      return search(operand, token);
    }
  }

  void takeModifier(const Operand &operand) {
    if (operand.kind == Kind::Format)
      words = operand.field.put(words, defaultFormat);
    auto found = std::ranges::find_if(
        tokens, [&](const std::string &token) { return setModifier(operand, token); });
    if (found != tokens.end())
      tokens.erase(found);
  }

  void takeOperand(const Operand &operand) {
    if (operand.kind == Kind::Register && spells(operand, words, ""))
      return;
    if (next == tokens.size())
      fail("{} needs more operands", opcode.mnemonic);
    const std::string &token = tokens[next++];
    if (operand.extent == Extent::Exported && token != "off")
      words |= Words{1} << (operand.field.shift / 8 - 4);
    bool takesAnyNumber = operand.field.width >= 16;
    if ((takesAnyNumber && setNumber(operand.field, token)) ||
        (operand.kind != Kind::Constant && search(operand, token)) || setLiteral(operand, token))
      return;
    fail("'{}' cannot be operand {} of {}", token, next, opcode.mnemonic);
  }

  const OperandPrinter &printer;
  const Opcode &opcode;
  std::vector<std::string> tokens;
  size_t next = 0;
  std::optional<uint32_t> literal;
  Words words;
};

} // namespace

TableEncoder::TableEncoder(unsigned generation) : printer(generation) {
  for (const Opcode &opcode : OpcodeTable::of(generation).all())
    byMnemonic.emplace(opcode.mnemonic, &opcode);
}

const Opcode *TableEncoder::find(std::string_view mnemonic) const {
  auto found = byMnemonic.find(mnemonic);
  if (found == byMnemonic.end())
    found = byMnemonic.find(std::string(mnemonic) + "_e32");
  return found == byMnemonic.end() ? nullptr : found->second;
}

bool TableEncoder::isUnknownToLlvm(std::string_view mnemonic) const {
  const Opcode *opcode = find(mnemonic);
  return opcode && !opcode->knownToLlvm;
}

std::vector<uint8_t> TableEncoder::encode(std::string_view mnemonic,
                                          std::string_view operands) const {
  const Opcode *opcode = find(mnemonic);
  if (!opcode)
    fail("there is no instruction {} on this GPU", mnemonic);
  try {
    return Draft(printer, *opcode, operands).complete();
  } catch (const Error &) {
    // With no suffix, the long encoding is for operands that do not fit the short one.
    const Opcode *longForm = find(std::string(mnemonic) + "_e64");
    if (!longForm)
      throw;
    return Draft(printer, *longForm, operands).complete();
  }
}

} // namespace kloupe::isa::gcn
