// Decodes gfx6 and gfx7, which LLVM cannot, from the opcode table.
#include "isa/gcn/encoded_length.h"
#include "isa/gcn/fields.h"
#include "isa/gcn/operand_printer.h"
#include "isa/gcn/operands.h"

#include <bit>
#include <optional>

namespace kloupe::isa::gcn {
namespace {

std::optional<model::Registers> registersOf(RegisterValue value) {
  using enum model::RegisterFile;
  constexpr unsigned sgprCount = 104;
  if (value.dwords == 0)
    return std::nullopt;
  if (value.code >= code::firstVgpr)
    return model::Registers{Vgpr, value.code - code::firstVgpr, value.dwords};
  if (value.code >= code::firstConstant)
    return std::nullopt;
  return model::Registers{value.code < sgprCount ? Sgpr : Special, value.code, value.dwords};
}

void listRegisters(const Opcode &opcode, Words words, model::Instruction &instruction) {
  BitField glc = opcode.encoding == Encoding::Mimg ? field::imageGlc : field::bufferGlc;
  for (const Operand &operand : opcode.operands) {
    std::optional<model::Registers> registers;
    if (operand.kind == Kind::Register)
      registers = registersOf(registerValue(opcode, operand, words));
    else if (operand.kind == Kind::ScalarOffset && operand.field.get(words) < code::firstConstant)
      registers = registersOf({operand.field.get(words), 1});
    if (!registers)
      continue;
    if (operand.use != Use::Write)
      instruction.reads.push_back(*registers);
    if (operand.use == Use::ReadWriteIfGlc ? glc.get(words) : operand.use != Use::Read) {
      // A compare-and-swap takes two values and returns one.
      if (operand.use == Use::ReadWriteIfGlc &&
          opcode.mnemonic.find("cmpswap") != std::string::npos)
        registers->count = (registers->count + 1) / 2;
      instruction.writes.push_back(*registers);
    }
  }
}

uint64_t constantOf(const Operand &operand, unsigned operandCode, Words words) {
  static constexpr double floats[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4};
  static constexpr uint16_t halves[] = {0x3800, 0xb800, 0x3c00, 0xbc00,
                                        0x4000, 0xc000, 0x4400, 0xc400};
  if (operandCode == code::literal)
    return Words{field::secondWord.get(words)} << (operand.literal == Literal::Float64 ? 32 : 0);
  if (operandCode < 240)
    return operandCode <= 192 ? operandCode - code::firstConstant : 192 - int64_t{operandCode};
  if (operand.literal == Literal::Float16)
    return halves[operandCode - 240];
  double value = floats[operandCode - 240];
  return operand.dwords == 2 ? std::bit_cast<uint64_t>(value)
                             : std::bit_cast<uint32_t>(static_cast<float>(value));
}

model::AmdOperand operandOf(const Operand &operand, RegisterValue value, Words words) {
  constexpr unsigned trapBase = 108, firstTrapTemporary = 112;
  if (value.code >= model::special::vccIsZero && value.code < code::literal)
    return registerOperand({model::RegisterFile::Special, value.code, 1});
  std::optional<model::Registers> registers = registersOf(value);
  if (!registers)
    return constantOperand(constantOf(operand, value.code, words));
  if (value.code >= trapBase && value.code < model::special::m0)
    registers->first = value.code < firstTrapTemporary
                           ? model::special::other
                           : value.code - firstTrapTemporary + model::special::firstTrapTemporary;
  return registerOperand(*registers);
}

/// Which of the lowest three bits of the top nine do not select the opcode.
uint32_t freePrefixBits(const Opcode &opcode) {
  const Layout &layout = layoutOf(opcode.encoding);
  return ((1U << (9 - layout.prefixBits)) - 1) & ~(layout.opcode.mask() >> 23);
}

bool hasLiteralSource(const Opcode &opcode, Words words) {
  return std::ranges::any_of(opcode.operands, [&](const Operand &operand) {
    return operand.literal != Literal::None && operand.field.get(words) == code::literal;
  });
}

class TableReader final : public Reader {
public:
  explicit TableReader(unsigned gfx)
      : generation(gfx), table(OpcodeTable::of(generation)), printer(generation) {
    for (const Opcode &opcode : table.all()) {
      traits.push_back(traitsOf(opcode.mnemonic, generation));
      if (opcode.size == 8 || traits.back().hasTarget)
        for (uint32_t low = 0; low < 8; ++low) // Operands may reach into the prefix.
          needsLook[opcode.bits >> 23 | (low & freePrefixBits(opcode))] = true;
    }
  }

  Step step(Code code) override {
    Words words = leading<Words>(code);
    if (isSingleWord(words))
      return {};
    const Opcode *opcode = table.find(words);
    if (!opcode)
      return {encodedLength(code, generation)};
    bool takesTwo = opcode->size == 8 || hasLiteralSource(*opcode, words);
    if (takesTwo && isSingleWord(words >> 32))
      return {8};
    unsigned size = printer.measure(*opcode, words);
    return size == 0 || size > code.size() ? Step{encodedLength(code, generation)}
                                           : Step{size, traits[opcode->index].hasTarget};
  }

  const Traits *read(Code code, model::Instruction &instruction) override {
    Words words = leading<Words>(code);
    const Opcode *opcode = table.find(words);
    if (!opcode)
      return nullptr;
    OperandPrinter::Buffer text;
    const char *end = printer.write(text.data(), *opcode, words, instruction.size);
    if (!end || instruction.size > code.size())
      return nullptr;
    instruction.mnemonic.clear();
    instruction.mnemonic.append(opcode->mnemonic);
    instruction.operands.clear();
    instruction.operands.append(text.data(), end - text.data());
    return &traits[opcode->index];
  }

  const Traits *readWithRegisters(Code code, model::Instruction &instruction) override {
    const Traits *found = read(code, instruction);
    if (found) {
      Words words = leading<Words>(code);
      listRegisters(*table.find(words), words, instruction);
    }
    return found;
  }

  OperandLists listOperands(Code code) override {
    Words words = leading<Words>(code);
    const Opcode &opcode = *table.find(words);
    BitField glc = opcode.encoding == Encoding::Mimg ? field::imageGlc : field::bufferGlc;
    OperandLists lists;
    for (const Operand &operand : opcode.operands) {
      RegisterValue value;
      if (operand.kind == Kind::Register)
        value = registerValue(opcode, operand, words);
      else if (operand.kind == Kind::ScalarOffset && operand.field.get(words) < code::literal)
        value = {operand.field.get(words), 1};
      if (value.dwords == 0)
        continue;
      bool isResult =
          operand.use == Use::ReadWriteIfGlc ? glc.get(words) : operand.use != Use::Read;
      (isResult ? lists.results : lists.sources).push_back(operandOf(operand, value, words));
    }
    if (opcode.mnemonic.starts_with("v_div_fmas") || opcode.mnemonic.starts_with("s_cbranch_vcc"))
      lists.sources.push_back(registerOperand({model::RegisterFile::Special, code::vcc, 2}));
    return lists;
  }

private:
  /// Whether `word` is surely no branch and stands alone, whether it is an instruction or not.
  bool isSingleWord(uint32_t word) const {
    return !needsLook[word >> 23] && (word & 0xff) != code::literal &&
           (word >> 8 & 0xff) != code::literal;
  }

  unsigned generation;
  const OpcodeTable &table;
  OperandPrinter printer;
  std::array<bool, 512> needsLook{}; ///< By the top nine bits.
  std::vector<Traits> traits;        ///< By Opcode::index.
};

} // namespace

std::unique_ptr<Reader> makeTableReader(unsigned generation) {
  return std::make_unique<TableReader>(generation);
}

} // namespace kloupe::isa::gcn
