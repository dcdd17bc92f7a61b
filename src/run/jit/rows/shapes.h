// How each value differs between the lanes of a row, and where the lanes can part.
#pragma once

#include "jit/rows/rows.h"

#include <llvm/Analysis/LoopInfo.h>

namespace kloupe::engine::rows {

struct Shape {
  enum Kind : uint8_t { Unknown, Strided, Varying };

  Kind kind = Unknown;
  /// A strided value is that of lane 0, plus this for each lane. Only that of lane 0 is computed.
  int64_t stride = 0;
  unsigned zeros = 0; ///< The low bits that are known to be clear in lane 0.
  /// It is only strided unless it wraps round inside the row, which is so rare that the row then
  /// gives up.
  bool needsTest = false;

  bool isUniform() const { return kind == Strided && stride == 0; }
  bool operator==(const Shape &) const = default;
};

/// The function must be reducible, with simplified loops in LCSSA form.
class Shapes {
public:
  Shapes(llvm::Function &function, unsigned rowLanes, const llvm::DominatorTree &tree,
         const llvm::LoopInfo &loopInfo);

  Shape of(const llvm::Value *value) const;
  /// Whether lanes may leave it in different iterations, or by different ways.
  bool lanesLeaveApart(const llvm::Loop &loop) const;
  /// Whether lanes can part on the way from a block to one that it dominates.
  bool lanesPartBetween(const llvm::BasicBlock *from, const llvm::BasicBlock *to) const;
  /// Whether lanes may come to it by different edges, or at different times.
  bool lanesJoinAt(const llvm::BasicBlock *block) const;
  /// Of each lane's copy of a variable.
  static uint64_t strideOf(const llvm::AllocaInst &slot);

private:
  bool parts(const llvm::BasicBlock *block) const;
  unsigned zerosOf(const llvm::Value *value) const;
  Shape compute(const llvm::Instruction &instruction) const;
  Shape ofChoice(llvm::ArrayRef<const llvm::Value *> choices) const;
  Shape ofAddress(const llvm::GetElementPtrInst &step) const;
  Shape withConstant(const llvm::Instruction &operation, const Shape &value,
                     const llvm::APInt &constant) const;
  Shape ifNoWrap(const llvm::Instruction &operation, unsigned bits, int64_t stride) const;
  std::optional<uint64_t> laneBitsOf(const Shape &shape) const;

  const unsigned lanes;
  const llvm::DominatorTree &dominators;
  const llvm::LoopInfo &loops;
  const llvm::DataLayout &layout;
  llvm::DenseMap<const llvm::Value *, Shape> shapes;
};

} // namespace kloupe::engine::rows
