// Clang returns a struct of any size as one value: the callee loads it, and the caller takes it
// apart and stores the members. LLVM gives each scalar of such a value its own instructions, as do
// the checks, which takes minutes for an array of a few thousand.
#include "front/opencl/passes.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

/// Up to this many scalars, a value is cheap enough and keeps the origin of its unset bits.
constexpr uint64_t smallValue = 64;

/// Whether the type has more than `room` scalars. Otherwise takes them from `room`.
bool exceeds(const Type *type, uint64_t &room) {
  const uint64_t count = type->isAggregateType() ? memberCount(type) : 0;
  if (count == 0)
    return room-- == 0;
  for (uint64_t member = 0; member < count; ++member)
    if (exceeds(type->getContainedType(type->isArrayTy() ? 0 : member), room))
      return true;
  return false;
}

bool isLarge(const Type *type) {
  uint64_t room = smallValue;
  return exceeds(type, room);
}

bool isOnlyStored(const Value &value) {
  return all_of(value.users(), [](const User *user) {
    return isa<StoreInst>(user) || (isa<ExtractValueInst>(user) && isOnlyStored(*user));
  });
}

/// Replaces each store of the value or of a member with a copy from `held`, and erases the value.
void storeFrom(Instruction &value, Value *held) {
  Type *type = value.getType();
  for (User *user : SmallVector<User *>(value.users())) {
    Builder builder(cast<Instruction>(user));
    if (auto *member = dyn_cast<ExtractValueInst>(user)) {
      SmallVector<Value *> path{builder.getInt32(0)};
      for (const unsigned index : member->indices())
        path.push_back(builder.getInt32(index));
      storeFrom(*member, fieldAddress(builder, held,
                                      value.getDataLayout().getIndexedOffsetInType(type, path)));
      continue;
    }
    auto *store = cast<StoreInst>(user);
    builder.CreateMemCpy(store->getPointerOperand(), store->getAlign(), held, Align(1),
                         value.getDataLayout().getTypeStoreSize(type).getFixedValue());
    store->eraseFromParent();
  }
  value.eraseFromParent();
}

/// The copy in between keeps what the load saw, whatever is written before the stores.
void copyInMemory(LoadInst &load) {
  BasicBlock &entry = load.getFunction()->getEntryBlock();
  AllocaInst *held = Builder(&entry, entry.begin()).CreateAlloca(load.getType());
  Builder builder(&load);
  Value *size = builder.getInt64(load.getDataLayout().getTypeStoreSize(load.getType()));
  createMarker(builder, Marker::Declare, builder.getVoidTy(), {held, size, builder.getFalse()});
  builder.CreateMemCpy(held, Align(1), load.getPointerOperand(), load.getAlign(), size);
  storeFrom(load, held);
}

} // namespace

void copyLargeValuesInMemory(Function &function) {
  std::vector<LoadInst *> loads;
  for (Instruction *instruction : instructionsOf(function))
    if (auto *load = dyn_cast<LoadInst>(instruction);
        load && isLarge(load->getType()) && isOnlyStored(*load))
      loads.push_back(load);
  for (LoadInst *load : loads)
    copyInMemory(*load);
}

} // namespace kloupe::engine
