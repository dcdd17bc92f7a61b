// Instructions whose work is done by C++: their registers go to a Service as one vector, and come
// back as one.
#pragma once

#include "device/service.h"
#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

/// The `count` registers of `{a, b}`, or a single one, as a vector of integers.
llvm::Value *readRegisters(Lifter &lifter, const PtxOperand &operand, unsigned count,
                           PtxType type = b32);
/// The reverse. The vector says how many registers there must be.
void writeRegisters(Lifter &lifter, const PtxOperand &operand, llvm::Value *vector);
llvm::Type *registersType(Lifter &lifter, unsigned count, unsigned bits = 32);

/// `site` is a Call or a Meet with its Service. Findings name it as the instruction is spelled, up
/// to its first modifier that only qualifies it.
llvm::CallInst *callService(Lifter &lifter, const Instruction &instruction, Site site,
                            llvm::Type *result, llvm::ArrayRef<llvm::Value *> operands);
/// A site for those accesses of a service that need their own alignment, or are atomic.
uint32_t addAccess(Lifter &lifter, const Instruction &instruction, Site site);

/// Room for bytes that a service moves, with their unset bits.
class Staged {
public:
  explicit Staged(size_t size) : bytes(size), unset(size) {}

  Carried part(size_t start, size_t size) {
    return {std::span(bytes).subspan(start, size), std::span(unset).subspan(start, size), &origin};
  }
  Carried whole() { return part(0, bytes.size()); }

  std::vector<uint8_t> bytes;
  std::vector<uint8_t> unset;
  uint32_t origin = 0;
};

/// The same value, from byte `start` on.
Carried partOf(const Carried &value, size_t start, size_t size);
void copyValue(const Carried &to, const Carried &from);

} // namespace kloupe::engine::ptx
