// One host instruction at a time, with what LLVM knows of it. Private to this folder.
#pragma once

#include "isa/host/decoder.h"
#include "isa/mc/target.h"

#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrAnalysis.h>

namespace kloupe::isa::host {

struct Step {
  llvm::MCInst inst;
  uint64_t address = 0;
  std::span<const uint8_t> bytes;
  bool valid = false;
  std::string_view opcode;        ///< LLVM's name, such as "LEA64r".
  std::optional<uint64_t> branch; ///< Where a direct jump or call leads, as it is encoded.
  llvm::SmallVector<Reference, 2> references;

  uint64_t end() const { return address + bytes.size(); }
  /// The register in that operand, or 0.
  unsigned reg(unsigned index) const {
    bool isRegister = index < inst.getNumOperands() && inst.getOperand(index).isReg();
    return isRegister ? inst.getOperand(index).getReg().id() : 0;
  }
  std::optional<int64_t> immediate(unsigned index) const {
    if (index >= inst.getNumOperands() || !inst.getOperand(index).isImm())
      return std::nullopt;
    return inst.getOperand(index).getImm();
  }
};

struct Machine {
  Machine(model::Isa which, Syntax syntax);

  /// Decodes the first instruction of `code`, or takes its first byte or word as data.
  void decode(std::span<const uint8_t> code, uint64_t address, Step &step) const;
  /// Sets the mnemonic and the operands.
  void print(const Step &step, model::Instruction &instruction);
  /// Sets distanceAt and distanceSize, if the instruction addresses data from its own place.
  void markDistance(const Step &step, model::Instruction &instruction) const;
  const llvm::MCInstrDesc &describe(const Step &step) const {
    return target.instructions->get(step.inst.getOpcode());
  }
  /// Whether a floating-point or vector register is among the operands.
  bool usesVectors(const Step &step) const;
  bool isArm() const { return isa == model::Isa::AArch64; }

  model::Isa isa;
  mc::Target target;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis;

private:
  std::unique_ptr<llvm::MCDisassembler> disassembler;
  std::unique_ptr<llvm::MCInstPrinter> printer;
  std::vector<bool> vectorRegisters;
  std::string text;
};

} // namespace kloupe::isa::host
