// Replaces each access with "if it is valid, do it to the data and the shadows; otherwise report
// it". A bad read gives zero and a bad write is dropped.
#pragma once

#include "jit/instrument/unset_bits.h"

namespace llvm {
class MemIntrinsic;
}

namespace kloupe::engine {

class Accesses {
public:
  Accesses(Build &state, Addresses &pointers, UnsetBits &shadows)
      : build(state), addresses(pointers), unset(shadows) {}

  /// Each puts the new code before the instruction, which is then of no more use.
  llvm::Value *load(llvm::LoadInst &original);
  void store(llvm::StoreInst &original);
  void storeLanes(llvm::CallInst &marker);
  llvm::Value *update(llvm::Instruction &atomic);
  void copy(llvm::MemIntrinsic &original);
  void declare(llvm::CallInst &marker);
  void retire(llvm::CallInst &marker);

private:
  struct Access {
    llvm::Value *pointer = nullptr;
    Address address;
    std::optional<Space> space;
    llvm::Value *size = nullptr;
    llvm::Align alignment;
    Operation operation = Operation::Read;
    uint32_t site = 0;
    llvm::Instruction *valid = nullptr;  ///< The end of the block for a valid access.
    llvm::BasicBlock *invalid = nullptr; ///< Null if it is always valid.
    bool watchable = true;
    bool isCounted = false;
    bool replaces = false;         ///< An atomic store.
    uint32_t failureSite = 0;      ///< Where a compare-and-swap that fails, and so only reads, is.
    llvm::Value *stored = nullptr; ///< By a plain store.
    llvm::Value *siteTaken = nullptr; ///< If the site is only known once the access is made.
  };

  Access guard(llvm::Instruction &original, llvm::Instruction *before, llvm::Value *pointer,
               llvm::Value *size, llvm::Align alignment, Operation operation);
  Access guard(llvm::Instruction &original, llvm::Value *pointer, llvm::Type *type,
               llvm::Align alignment, Operation operation);
  llvm::Value *isValid(Builder &builder, const Access &access,
                       llvm::SmallVectorImpl<llvm::Value *> &inWindow);
  void reportInvalid(Builder &builder, const Access &access, llvm::ArrayRef<llvm::Value *> inWindow,
                     llvm::Value *addressIsUnset);
  /// The value after the access, which is zero if that was invalid.
  llvm::Value *result(const Access &access, llvm::Instruction &original, llvm::Value *value);
  llvm::Value *resultWithShadow(const Access &access, llvm::Instruction &original,
                                llvm::Value *value, const Shadow &shadow);

  llvm::Value *at(Builder &builder, const Access &access, Plane plane, uint64_t offset = 0);
  /// The end of a block that runs if this bool of the access's abi::Object is set.
  llvm::Instruction *ifFlagged(Builder &builder, const Access &access, size_t flag);
  /// Tells the race check and the runtime of part of an access, before it happens.
  void observe(Builder &builder, const Access &access, llvm::Value *offset, llvm::Value *size,
               llvm::function_ref<llvm::Value *(Builder &)> keepsValue = {});
  void noteWrite(Builder &builder, const Access &access, uint64_t offset, llvm::Value *size);
  void write(Builder &builder, const Access &access, uint64_t offset, llvm::Value *value,
             const Shadow &shadow, const llvm::StoreInst *like);
  /// What comes next depends on the order of the groups, so they must run on one thread.
  void needOrder(Builder &builder);
  llvm::Value *isGlobal(Builder &builder, const Access &access);
  Shadow readShadow(Builder &builder, const Access &access, llvm::Type *type);
  Shadow requireIfGlobal(Builder &builder, const Access &access, const Shadow &shadow,
                         Operation use);
  void writeShadow(Builder &builder, const Access &access, uint64_t offset, const Shadow &shadow);
  void copyOrigins(Builder &builder, const Access &to, const Access &from);
  void fill(Builder &builder, const Access &access, llvm::Value *byte);

  // For the quick form, in row_accesses.cpp.
  void touch(Builder &builder, const Access &access, llvm::Value *offset, llvm::Value *size);
  /// They serve only to word a finding.
  bool keepsOrigins() const { return build.variant.rowLanes == 0; }
  bool keepsOnlySetBits(const Access &access) const;
  bool isKnownToBeSet(const Access &access) const;
  void requireSet(Builder &builder, const Access &access, llvm::Type *bits);
  void copySetBytes(Builder &builder, const Access &to, const Access &from);

  Build &build;
  Addresses &addresses;
  UnsetBits &unset;
};

} // namespace kloupe::engine
