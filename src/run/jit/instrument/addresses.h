// Takes each pointer of the kernel apart into an object, an offset and the arrays that it must stay
// in. The parts live in registers beside each other, so where the object is known, as it is for
// nearly every access, a bounds check is one comparison with a value that was loaded once.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine {

/// An array inside the object: a member of a struct, or a row.
struct Window {
  llvm::Value *start = nullptr;
  llvm::Value *size = nullptr;
  bool isElement = false; ///< It is one element of the window before it.
};

struct Address {
  llvm::Value *object = nullptr; ///< An abi::Object.
  llvm::Value *offset = nullptr;
  uint32_t id = 0;                      ///< The object's number, if it is always the same.
  llvm::SmallVector<Window, 2> windows; ///< Outermost first.
  llvm::Value *encoded = nullptr;       ///< The 64-bit form, if the pointer was made from one.
};

/// The three arrays of an object.
enum class Plane : uint8_t { Data, Unset, Origins };

/// Every instruction that depends on one for which `isSource` holds, through those for which
/// `passesOn` does.
llvm::DenseSet<const llvm::Value *>
reachedFrom(llvm::Function &function, llvm::function_ref<bool(const llvm::Instruction &)> isSource,
            llvm::function_ref<bool(const llvm::Instruction &)> passesOn);

/// Calls one of abi::entry with the context and `arguments`.
llvm::CallInst *callRuntime(Build &build, Builder &builder, const char *symbol, llvm::Type *result,
                            llvm::ArrayRef<llvm::Value *> arguments);

class Addresses {
public:
  /// `start` is an empty entry block, for what is computed once. Gives each variable its object.
  Addresses(Build &state, llvm::BasicBlock &start);

  /// If the instruction only derives one pointer from others, records the result and returns true.
  bool derive(llvm::Instruction &instruction);
  /// Records a pointer that came from memory or from an integer.
  void decode(Builder &builder, llvm::Value *pointer);
  /// Call once every instruction has been seen.
  void completePhis();

  Address of(llvm::Value *pointer);
  llvm::Value *encode(Builder &builder, const Address &address);
  /// Where the pointer can point, as far as its type and its object tell. None for a generic one.
  std::optional<Space> spaceOf(llvm::Value *pointer);
  /// The objects that it may point to. Empty unless they are known, and all in one space.
  llvm::SmallVector<uint32_t> objectsOf(llvm::Value *pointer);
  /// Notes that whatever the pointer can point to is used in this way.
  void noteUsage(llvm::Value *pointer, const Usage &usage);

  /// Reads a field of the object.
  llvm::Value *field(Builder &builder, const Address &address, llvm::Type *type, size_t offset);
  llvm::Value *sizeOf(Builder &builder, const Address &address, bool forWriting);
  /// The host's address of Object::retired, or null if the object cannot have ended.
  llvm::Value *retiredFlag(Builder &builder, const Address &address);
  /// The host's address of the byte at `offset` of the object.
  llvm::Value *host(Builder &builder, const Address &address, Plane plane, llvm::Value *offset);

private:
  void placeVariable(llvm::AllocaInst &slot, uint64_t &stackBytes);
  Address ofObject(uint32_t id);
  Address subscript(llvm::GetElementPtrInst &step);
  Address choose(llvm::SelectInst &select);
  Address merge(llvm::PHINode &phi);
  uint32_t onlyObjectOf(llvm::Value *pointer) const;
  std::optional<uint32_t> idOf(const llvm::Value *root) const;
  llvm::Value *ownCopy(Builder &builder, const Address &address, size_t pointerField);
  Window innermost(const Address &address);

  Build &build;
  Builder prologue;
  bool hasMortals = false;
  llvm::Value *table = nullptr;
  llvm::Value *frameOffset = nullptr;
  llvm::DenseMap<llvm::Value *, Address> known;
  llvm::DenseSet<const llvm::Value *> windowed;
  llvm::DenseMap<uint32_t, llvm::Value *> rows;
  llvm::DenseMap<std::pair<uint32_t, size_t>, llvm::Value *> fields;
  llvm::DenseMap<uint32_t, std::array<llvm::Value *, 3>> stackPlanes;
  std::vector<llvm::PHINode *> phis;
};

} // namespace kloupe::engine
