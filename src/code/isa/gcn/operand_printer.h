// The operands of a gfx6/gfx7 instruction, as the opcode table places them, in LLVM's syntax.
#pragma once

#include "isa/gcn/opcode_table.h"
#include "isa/gcn/register_names.h"

namespace kloupe::isa::gcn {

/// What a Register operand holds in one instruction.
struct RegisterValue {
  unsigned code = 0;
  unsigned dwords = 0; ///< 0 where it is `off` or left out.
};

RegisterValue registerValue(const Opcode &opcode, const Operand &operand, Words words);

class OperandPrinter {
public:
  /// Room enough for all operands of any instruction.
  using Buffer = std::array<char, 256>;

  explicit OperandPrinter(unsigned gpuGeneration)
      : names(gpuGeneration), generation(gpuGeneration) {}

  /// The bytes of the instruction with its literal, or 0 if an operand is none that exists.
  unsigned measure(const Opcode &opcode, Words words) const;
  /// Writes all operands and returns their end, or null where measure() gives 0.
  char *write(char *out, const Opcode &opcode, Words words, unsigned &size) const;
  /// Writes one operand, which may take no characters. Null if there is no such operand.
  /// Sets `size` to 8 if it is a literal.
  char *writeOne(char *out, const Opcode &opcode, const Operand &operand, Words words,
                 unsigned &size) const;

private:
  char *writePlain(char *out, const Opcode &opcode, Words words) const;
  char *writeRegister(char *out, const Opcode &opcode, const Operand &operand, Words words,
                      unsigned &size) const;
  char *writeScalarOffset(char *out, uint32_t value, Words words, unsigned &size) const;
  const Name *findName(const Operand &operand, RegisterValue value) const;

  RegisterNames names;
  unsigned generation;
};

} // namespace kloupe::isa::gcn
