// Beside each value runs a shadow with a 1 for each bit that was never set, and the variable that
// those bits came from. Only a use is reported: a branch, an address, a divisor, an argument of a
// builtin with an effect, or a value that leaves the kernel in global memory.
#pragma once

#include "jit/instrument/addresses.h"

#include <llvm/ADT/DenseSet.h>

namespace kloupe::engine {

struct Shadow {
  llvm::Value *bits = nullptr;
  llvm::Value *origin = nullptr;

  /// Known to be fully set, so that no code is needed for it.
  bool isClean() const { return isZero(bits); }
};

/// Integers of the same sizes and in the same layout.
llvm::Type *shadowTypeOf(llvm::Type *type);
/// Whether any bit of a shadow is 1.
llvm::Value *anyBit(Builder &builder, llvm::Value *bits);

/// Whether it only picks, packs or shifts bits, as a compiler does to copy a struct.
bool onlyMovesBits(const llvm::Instruction &instruction);

/// With the check turned off, every shadow is clean.
class UnsetBits {
public:
  explicit UnsetBits(Build &state);

  Shadow of(llvm::Value *value) const;
  void set(llvm::Value *value, Shadow shadow) { shadows[value] = shadow; }
  /// Computes the shadow of an instruction that has no effect but its result.
  void propagate(llvm::Instruction &instruction);
  /// Call once every instruction has been seen.
  void completePhis();

  /// Reports at `site` if `condition` holds.
  void reportIf(Builder &builder, llvm::Value *condition, llvm::Value *origin, uint32_t site);
  /// Reports if any bit is unset. Returns that condition.
  llvm::Value *require(Builder &builder, const Shadow &shadow, Site site);

private:
  llvm::Value *bitsOf(Builder &builder, llvm::Instruction &instruction);
  llvm::Value *binaryBits(Builder &builder, llvm::BinaryOperator &operation);
  llvm::Value *equalityBits(Builder &builder, llvm::ICmpInst &comparison);
  llvm::Value *laneMoveBits(Builder &builder, llvm::Instruction &instruction);
  llvm::Value *lanewiseBits(Builder &builder, llvm::Instruction &instruction);
  llvm::Value *originOf(Builder &builder, llvm::Instruction &instruction);

  Build &build;
  bool tellsCopiesApart = false; ///< Some store has tag::copies.
  llvm::DenseSet<const llvm::Value *> suspects;
  llvm::DenseMap<llvm::Value *, Shadow> shadows;
  std::vector<llvm::PHINode *> phis;
};

} // namespace kloupe::engine
