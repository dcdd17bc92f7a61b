// What a PTX instruction reads, writes and accesses, and whether its result varies by thread.
#pragma once

#include "formats/nvidia/ptx_operands.h"

namespace kloupe::isa::ptx {

/// Describes the instructions of one function, numbering its registers as it meets them.
/// Predicates count as General registers, and the carry flag is Special register 0.
class Effects {
public:
  Effects(const formats::nvidia::PtxDetail &module, const formats::nvidia::PtxBody &body,
          bool kernel);

  /// `instruction` must already have its mnemonic.
  void describe(const formats::nvidia::PtxStatement &statement, model::Instruction &instruction);

private:
  using Operand = formats::nvidia::PtxOperand;
  using Names = formats::nvidia::PtxNames;

  void useName(const Operand &operand, uint32_t scope, bool written, model::Instruction &user);
  void useOperand(const Operand &operand, uint32_t scope, bool written, model::Instruction &user);

  Names names;
  bool kernel;
  std::unordered_map<Names::Key, uint32_t, Names::KeyHash> numbers;
};

} // namespace kloupe::isa::ptx
