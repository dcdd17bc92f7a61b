// Emits the instructions of one work-item for all lanes of a row, under a mask.
#pragma once

#include "jit/rows/shapes.h"

namespace kloupe::engine::rows {

class Lanes {
public:
  Lanes(llvm::Function &target, const Shapes &analysis, unsigned count);

  Builder builder;
  llvm::Value *mask = nullptr; ///< The lanes that run. At least one does.

  /// Values pass from block to block through variables, which the optimizer removes again.
  void startBlock() { values.clear(); }
  /// For a block that no lane runs: what it would have computed need not be kept.
  void forget(llvm::BasicBlock &block);
  void emit(llvm::Instruction &instruction);
  void define(llvm::Instruction &instruction, llvm::Value *value);

  /// As it is kept: that of lane 0 if it is strided, and otherwise a vector.
  llvm::Value *kept(llvm::Value *value);
  llvm::Type *keptType(const llvm::Value *value) const;
  llvm::Value *vector(llvm::Value *value);

  llvm::AllocaInst *newVariable(llvm::Type *type);
  llvm::BasicBlock *newBlock();
  llvm::Value *any(llvm::Value *lanesOfMask);
  /// The lanes of `mask` for which a condition of the work-item's is as wanted.
  llvm::Value *where(llvm::Value *condition, bool wanted);

private:
  llvm::Type *wide(llvm::Type *type) const;
  llvm::Value *inLane(llvm::Value *value, llvm::Value *lane);
  llvm::Value *inLane(llvm::Value *value, unsigned lane) {
    return inLane(value, builder.getInt32(lane));
  }
  llvm::Value *bitsOf(llvm::Value *lanesOfMask);
  llvm::Value *firstLane(llvm::Value *bits);
  void forEachLane(llvm::function_ref<void(llvm::Value *)> body);
  llvm::Instruction *copy(llvm::Instruction &instruction,
                          llvm::function_ref<llvm::Value *(llvm::Value *)> operandFor);
  void giveUpIf(llvm::Value *condition, llvm::Value *site = nullptr,
                llvm::Value *lanesAtFault = nullptr);
  void ifRare(llvm::Value *condition, llvm::function_ref<void()> body);
  void require(llvm::CallInst &call);
  void count(llvm::CallInst &call);
  llvm::Value *emitStrided(llvm::Instruction &instruction);
  llvm::Value *emitVarying(llvm::Instruction &instruction);
  llvm::Value *emitCall(llvm::CallInst &call);
  llvm::Value *emitLaneByLane(llvm::Instruction &instruction);

  // In lanes_memory.cpp.
  std::optional<unsigned> spacingOf(llvm::Value *pointer, llvm::Type *type) const;
  llvm::Value *spread(llvm::Value *lanesOfVector, unsigned spacing);
  llvm::Value *addresses(llvm::Value *pointer);
  llvm::Value *load(llvm::Value *pointer, llvm::Type *type);
  void store(llvm::Value *pointer, llvm::Value *values);
  llvm::Value *gatherBytes(llvm::Value *pointer);
  llvm::Value *loadFarApart(llvm::Value *pointer, llvm::Type *type);
  llvm::Value *gather(llvm::Value *pointer, llvm::Type *type);
  llvm::Value *loadNarrow(llvm::Value *pointer, llvm::Type *type, unsigned spacing);
  void scatter(llvm::Value *pointer, llvm::Value *values, llvm::Value *chosen);
  llvm::Value *maskOfParts(unsigned count);
  llvm::SmallVector<llvm::Instruction *, 4> partsFrom(llvm::Instruction &first) const;
  llvm::Value *emitLoad(llvm::LoadInst &read);
  void emitStore(llvm::StoreInst &write);
  void unlessAllRun(llvm::function_ref<void()> some, llvm::function_ref<void()> all);
  void putTag(llvm::CallInst &call);
  void agree(llvm::CallInst &call);
  llvm::Value *storeAndFindLosers(llvm::Value *pointer, llvm::Value *lanesOfValue);
  bool liesApart(llvm::Value *pointer) const;
  void claim(llvm::CallInst &call);
  void claimBits(llvm::Value *bitmap, llvm::Value *first, llvm::Value *bits);

  llvm::Function &function;
  const Shapes &shapes;
  const unsigned lanes;
  llvm::DenseMap<llvm::Value *, llvm::Value *> values;
  llvm::DenseMap<llvm::Value *, llvm::AllocaInst *> variables;
  llvm::DenseMap<llvm::Value *, llvm::Value *> loadedParts;
  llvm::SmallVector<llvm::Instruction *, 4> storedParts; ///< Until the last of them is emitted.
  llvm::AllocaInst *nowhere = nullptr;
  llvm::BasicBlock *givingUp = nullptr;
  llvm::AllocaInst *countedAddresses = nullptr;
  uint64_t stackBytes = 0;
};

} // namespace kloupe::engine::rows
