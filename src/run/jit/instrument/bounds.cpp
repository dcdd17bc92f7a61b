// The test in front of each access: alignment, the object's size, and each array around the place.
#include "jit/instrument/accesses.h"

#include "jit/rows/rows.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

bool isTrue(const Value *value) {
  const auto *constant = dyn_cast<ConstantInt>(value);
  return constant && constant->isOne();
}

Value *both(Builder &builder, Value *first, Value *second) {
  return isTrue(first) ? second : isTrue(second) ? first : builder.CreateAnd(first, second);
}

/// Whether `size` bytes at `offset` lie in the first `extent`. A negative offset is a huge one.
Value *fits(Builder &builder, Value *offset, Value *size, Value *extent) {
  if (!isa<ConstantInt>(size) || cast<ConstantInt>(size)->isZero())
    return builder.CreateAnd(builder.CreateICmpULE(offset, extent),
                             builder.CreateICmpULE(size, builder.CreateSub(extent, offset)));
  Value *slack = builder.CreateSub(size, builder.getInt64(1));
  return builder.CreateICmpULT(offset,
                               builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, extent, slack));
}

} // namespace

Value *Accesses::isValid(Builder &builder, const Access &access,
                         SmallVectorImpl<Value *> &inWindow) {
  const Address &address = access.address;
  Value *valid = builder.getTrue();
  if (access.alignment > 1)
    valid = builder.CreateIsNull(builder.CreateAnd(address.offset, access.alignment.value() - 1));

  if (Value *retired = addresses.retiredFlag(builder, address))
    valid = both(builder, valid,
                 builder.CreateIsNull(builder.CreateLoad(builder.getInt8Ty(), retired)));

  for (const auto [index, window] : enumerate(address.windows)) {
    // Testing a whole row rather than the access gives a test that can leave the inner loop.
    const Window *row = index + 1 < address.windows.size() ? &address.windows[index + 1] : nullptr;
    const bool byRow = row && row->isElement;
    Value *offset = builder.CreateSub(byRow ? row->start : address.offset, window.start);
    inWindow.push_back(fits(builder, offset, byRow ? row->size : access.size, window.size));
    valid = both(builder, valid, inWindow.back());
  }

  Value *extent = addresses.sizeOf(builder, address, isStore(access.operation));
  if (!address.windows.empty() && address.windows.front().start == builder.getInt64(0) &&
      address.windows.front().size == extent)
    return valid;
  return both(builder, valid, fits(builder, address.offset, access.size, extent));
}

void Accesses::reportInvalid(Builder &builder, const Access &access, ArrayRef<Value *> inWindow,
                             Value *addressIsUnset) {
  // The runtime hears of the outermost array that was left, and of nothing if the address is unset.
  Value *start = builder.getInt64(0);
  Value *size = builder.getInt64(UINT64_MAX);
  for (size_t index = inWindow.size(); index-- > 0;) {
    start = builder.CreateSelect(inWindow[index], start, access.address.windows[index].start);
    size = builder.CreateSelect(inWindow[index], size, access.address.windows[index].size);
  }
  Value *bytes = addressIsUnset == builder.getFalse()
                     ? access.size
                     : builder.CreateSelect(addressIsUnset, builder.getInt64(0), access.size);
  callRuntime(build, builder, abi::entry::badAccess, builder.getVoidTy(),
              {builder.getInt32(access.site), access.address.object, access.address.offset, bytes,
               start, size})
      ->addFnAttr(Attribute::Cold);
}

Accesses::Access Accesses::guard(Instruction &original, Instruction *before, Value *pointer,
                                 Value *size, Align alignment, Operation operation) {
  Builder builder(before);
  builder.SetCurrentDebugLocation(original.getDebugLoc());
  Access access{pointer,  addresses.of(pointer), addresses.spaceOf(pointer), size, alignment,
                operation};
  access.isCounted = original.hasMetadata(tag::counted);
  access.watchable = !original.hasMetadata(unwatched);
  const std::optional<uint64_t> named = tagOf(original, tag::site);
  access.site = named ? *named : build.addSite(builder, {});
  Site &site = build.info.sites[access.site];
  site.operation = operation;
  site.alignment = alignment.value();
  site.compares = isa<AtomicCmpXchgInst>(original);
  const std::string builtin = site.builtin;
  if (site.compares) {
    Site failure = site;
    failure.operation = Operation::AtomicRead;
    failure.releases = false;
    access.failureSite = build.addSite(builder, std::move(failure));
  }
  if (original.hasMetadata(tag::polled)) {
    Value *list =
        loadFixed(builder, builder.getPtrTy(), build.context(), offsetof(abi::Context, polled));
    builder.CreateStore(addresses.encode(builder, access.address),
                        builder.CreateGEP(builder.getInt64Ty(), list, build.itemIndex()));
  }

  Value *addressIsUnset = unset.require(builder, unset.of(pointer),
                                        {.operation = Operation::UseInAddress, .builtin = builtin});
  SmallVector<Value *, 2> inWindow;
  Value *valid = isValid(builder, access, inWindow);
  if (!isTrue(valid) && build.variant.rowLanes != 0)
    rows::giveUpIf(build, builder, builder.CreateNot(valid));
  if (isTrue(valid) || build.variant.rowLanes != 0) {
    access.valid = before;
    return access;
  }
  Instruction *invalid = nullptr;
  SplitBlockAndInsertIfThenElse(valid, before, &access.valid, &invalid,
                                MDBuilder(builder.getContext()).createLikelyBranchWeights());
  access.valid->setDebugLoc(original.getDebugLoc());
  access.invalid = invalid->getParent();
  builder.SetInsertPoint(invalid);
  reportInvalid(builder, access, inWindow, addressIsUnset);
  return access;
}

Accesses::Access Accesses::guard(Instruction &original, Value *pointer, Type *type, Align alignment,
                                 Operation operation) {
  const uint64_t size = build.module.getDataLayout().getTypeStoreSize(type);
  return guard(original, &original, pointer,
               ConstantInt::get(Type::getInt64Ty(type->getContext()), size), alignment, operation);
}

Value *Accesses::result(const Access &access, Instruction &original, Value *value) {
  if (!access.invalid)
    return value;
  PHINode *merged = PHINode::Create(value->getType(), 2, "", original.getParent()->begin());
  merged->addIncoming(value, access.valid->getParent());
  merged->addIncoming(Constant::getNullValue(value->getType()), access.invalid);
  return merged;
}

} // namespace kloupe::engine
