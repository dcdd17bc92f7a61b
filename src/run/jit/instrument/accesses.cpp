#include "jit/instrument/accesses.h"

#include "jit/instrument/instrument.h"
#include "jit/rows/rows.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// The host's buffers may be less aligned than the kernel believes.
const Align anyAddress(1);
constexpr uint64_t originUnit = 4;
/// Up to this size, a copy or store keeps the origin of each word.
constexpr uint64_t maxOriginBytes = 256;

/// Calls `visit(first, count)` for each run of lanes in the mask.
void forEachRun(uint64_t mask, function_ref<void(unsigned, unsigned)> visit) {
  while (mask != 0) {
    const unsigned first = std::countr_zero(mask);
    const unsigned count = std::countr_one(mask >> first);
    visit(first, count);
    mask &= ~maskTrailingOnes<uint64_t>(first + count);
  }
}

Value *sameBits(Builder &builder, Value *first, Value *second) {
  Type *type = first->getType();
  if (type->isAggregateType()) {
    Value *same = builder.getTrue();
    for (unsigned member = 0; member < memberCount(type); ++member)
      same = builder.CreateAnd(same, sameBits(builder, builder.CreateExtractValue(first, member),
                                              builder.CreateExtractValue(second, member)));
    return same;
  }
  Type *bits = shadowTypeOf(type);
  Value *difference = builder.CreateXor(builder.CreateBitOrPointerCast(first, bits),
                                        builder.CreateBitOrPointerCast(second, bits));
  return builder.CreateNot(anyBit(builder, difference));
}

uint64_t granuleOf(Align alignment, const Value *offset, const Value *size) {
  const auto *bytes = dyn_cast<ConstantInt>(size);
  if (!bytes)
    return 1;
  const uint64_t start = cast<ConstantInt>(offset)->getZExtValue();
  return commonAlignment(commonAlignment(alignment, start), bytes->getZExtValue()).value();
}

} // namespace

Value *Accesses::at(Builder &builder, const Access &access, Plane plane, uint64_t offset) {
  Value *position = access.address.offset;
  if (offset != 0)
    position = builder.CreateAdd(position, builder.getInt64(offset));
  if (plane == Plane::Origins)
    position = builder.CreateAnd(position, ~(originUnit - 1));
  return addresses.host(builder, access.address, plane, position);
}

Instruction *Accesses::ifFlagged(Builder &builder, const Access &access, size_t flag) {
  return ifRarely(builder, builder.CreateIsNotNull(addresses.field(builder, access.address,
                                                                   builder.getInt8Ty(), flag)));
}

void Accesses::observe(Builder &builder, const Access &access, Value *offset, Value *size,
                       function_ref<Value *(Builder &)> keepsValue) {
  const Operation operation = access.operation;
  addresses.noteUsage(access.pointer, {.read = operation == Operation::Read,
                                       .written = operation == Operation::Write,
                                       .atomic = isAtomic(operation),
                                       .granule = granuleOf(access.alignment, offset, size)});
  const bool notesEveryRead = build.variant.noteReads && build.variant.debug;
  if (access.space == Space::Private && !(notesEveryRead && access.watchable))
    return;
  Value *position = builder.CreateAdd(access.address.offset, offset);
  if (build.variant.rowLanes != 0)
    return touch(builder, access, position, size);
  SmallVector<Value *> arguments{access.siteTaken ? access.siteTaken
                                                  : builder.getInt32(access.site),
                                 access.address.object, position, size};
  if (build.variant.noteReads && operation != Operation::Write &&
      (access.space != Space::Local || notesEveryRead))
    callRuntime(build, builder, abi::entry::noteRead, builder.getVoidTy(), arguments);
  // A debugger's code is made once, whatever flags the buffers have.
  if (!build.variant.noteReads && build.variant.debug && operation != Operation::Write &&
      access.space != Space::Local) {
    Builder note(ifFlagged(builder, access, offsetof(abi::Object, writeOnly)));
    callRuntime(build, note, abi::entry::noteRead, note.getVoidTy(), arguments);
  }

  const bool isFixed = access.space == Space::Constant &&
                       build.info.objects[access.address.id].home == ObjectInfo::Home::Program;
  if (!build.variant.races || isFixed || access.space == Space::Private)
    return;
  Instruction *next = &*builder.GetInsertPoint();
  Value *shadow =
      addresses.field(builder, access.address, builder.getPtrTy(), offsetof(abi::Object, races));
  Builder check(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(shadow), next, false));
  builder.SetInsertPoint(next);
  if (operation == Operation::Write)
    arguments.push_back(check.CreateZExt(keepsValue(check), check.getInt32Ty()));
  else if (isAtomic(operation))
    arguments.push_back(check.getInt32(access.replaces));
  callRuntime(build, check,
              isAtomic(operation)             ? abi::entry::raceAtomic
              : operation == Operation::Write ? abi::entry::raceWrite
                                              : abi::entry::raceRead,
              check.getVoidTy(), arguments);
}

void Accesses::noteWrite(Builder &builder, const Access &access, uint64_t offset, Value *size) {
  if (!build.variant.noteWrites || build.variant.rowLanes != 0 ||
      (access.space == Space::Private && !(build.variant.debug && access.watchable)))
    return;
  // Even a store that nobody watches may be to a buffer that was created read-only.
  Builder note(access.watchable ? &*builder.GetInsertPoint()
                                : ifFlagged(builder, access, offsetof(abi::Object, readOnly)));
  callRuntime(build, note, abi::entry::noteWrite, note.getVoidTy(),
              {note.getInt32(access.site), access.address.object,
               note.CreateAdd(access.address.offset, note.getInt64(offset)), size});
}

void Accesses::needOrder(Builder &builder) {
  build.info.mayNeedOrder = true;
  Value *othersRun = builder.CreateIsNotNull(
      loadFixed(builder, builder.getInt32Ty(), build.context(), offsetof(abi::Context, othersRun)));
  if (build.variant.rowLanes != 0)
    return rows::giveUpIf(build, builder, othersRun);
  Builder rare(ifRarely(builder, othersRun));
  callRuntime(build, rare, abi::entry::giveUp, rare.getVoidTy(),
              {rare.getInt32(0), rare.getInt32(0)});
}

Value *Accesses::isGlobal(Builder &builder, const Access &access) {
  if (access.space)
    return builder.getInt1(access.space == Space::Global);
  Value *space =
      addresses.field(builder, access.address, builder.getInt8Ty(), offsetof(abi::Object, space));
  return builder.CreateICmpEQ(space, builder.getInt8(static_cast<uint8_t>(Space::Global)));
}

Shadow Accesses::readShadow(Builder &builder, const Access &access, Type *type) {
  const ObjectInfo &object = build.info.objects[access.address.id];
  if (keepsOnlySetBits(access))
    requireSet(builder, access, shadowTypeOf(type));
  if (!build.variant.uninitialized || object.home == ObjectInfo::Home::Program ||
      keepsOnlySetBits(access))
    return unset.of(Constant::getNullValue(type));
  Value *bits =
      builder.CreateAlignedLoad(shadowTypeOf(type), at(builder, access, Plane::Unset), anyAddress);
  if (!keepsOrigins())
    return {bits, builder.getInt32(0)};
  Value *origin = builder.CreateAlignedLoad(builder.getInt32Ty(),
                                            at(builder, access, Plane::Origins), anyAddress);
  Value *own = access.address.id != 0
                   ? builder.getInt32(object.variable)
                   : addresses.field(builder, access.address, builder.getInt32Ty(),
                                     offsetof(abi::Object, variable));
  return {bits, builder.CreateSelect(builder.CreateIsNull(origin), own, origin)};
}

void Accesses::writeShadow(Builder &builder, const Access &access, uint64_t offset,
                           const Shadow &shadow) {
  if (!build.variant.uninitialized)
    return;
  if (keepsOnlySetBits(access)) {
    unset.require(builder, shadow, {});
    if (!isKnownToBeSet(access))
      builder.CreateAlignedStore(Constant::getNullValue(shadow.bits->getType()),
                                 at(builder, access, Plane::Unset, offset), anyAddress);
    return;
  }
  builder.CreateAlignedStore(shadow.bits, at(builder, access, Plane::Unset, offset), anyAddress);
  if (shadow.isClean() || !keepsOrigins())
    return;
  const uint64_t size = build.module.getDataLayout().getTypeStoreSize(shadow.bits->getType());
  const uint64_t words = std::clamp(size, originUnit, maxOriginBytes) / originUnit;
  Value *origin = words == 1 ? shadow.origin : builder.CreateVectorSplat(words, shadow.origin);
  Value *place = at(builder, access, Plane::Origins, offset);
  Value *old = builder.CreateAlignedLoad(origin->getType(), place, anyAddress);
  builder.CreateAlignedStore(builder.CreateSelect(anyBit(builder, shadow.bits), origin, old), place,
                             anyAddress);
}

/// Reports unset bits that reach global memory. Returns what is left to track.
Shadow Accesses::requireIfGlobal(Builder &builder, const Access &access, const Shadow &shadow,
                                 Operation use) {
  if (shadow.isClean() || (access.space && access.space != Space::Global))
    return shadow;
  Constant *clean = Constant::getNullValue(shadow.bits->getType());
  Value *leaving = shadow.bits;
  Value *staying = clean;
  if (!access.space) {
    leaving = builder.CreateSelect(isGlobal(builder, access), shadow.bits, clean);
    staying = builder.CreateSelect(isGlobal(builder, access), clean, shadow.bits);
  }
  unset.require(builder, {leaving, shadow.origin},
                {.operation = use, .builtin = build.info.sites[access.site].builtin});
  return {staying, shadow.origin};
}

Value *Accesses::resultWithShadow(const Access &access, Instruction &original, Value *value,
                                  const Shadow &shadow) {
  Value *merged = result(access, original, value);
  if (!shadow.isClean())
    unset.set(merged,
              {result(access, original, shadow.bits), result(access, original, shadow.origin)});
  return merged;
}

Value *Accesses::load(LoadInst &original) {
  Type *type = original.getType();
  const Access access = guard(original, original.getPointerOperand(), type, original.getAlign(),
                              original.isAtomic() ? Operation::AtomicRead : Operation::Read);
  Builder builder(access.valid);
  if (const std::optional<uint64_t> lanes = tagOf(original, tag::lanes)) {
    const uint64_t laneSize = type->getScalarSizeInBits() / 8;
    forEachRun(*lanes, [&](unsigned first, unsigned count) {
      observe(builder, access, builder.getInt64(first * laneSize),
              builder.getInt64(count * laneSize));
    });
  } else {
    observe(builder, access, builder.getInt64(0), access.size);
  }
  // Only global memory can change under a running work-item.
  const bool isShared = access.space != Space::Private && access.space != Space::Local;
  LoadInst *value = builder.CreateAlignedLoad(type, at(builder, access, Plane::Data), anyAddress,
                                              original.isVolatile() && isShared);
  if (original.isAtomic() && isShared) {
    value->setAlignment(original.getAlign());
    value->setAtomic(original.getOrdering());
  }
  if (original.isAtomic() && isShared)
    needOrder(builder);
  return resultWithShadow(access, original, value, readShadow(builder, access, type));
}

void Accesses::write(Builder &builder, const Access &access, uint64_t offset, Value *value,
                     const Shadow &shadow, const StoreInst *like) {
  Value *size = builder.getInt64(build.module.getDataLayout().getTypeStoreSize(value->getType()));
  const auto keepsValue = [&](Builder &check) {
    return sameBits(check, value,
                    check.CreateAlignedLoad(value->getType(),
                                            at(check, access, Plane::Data, offset), anyAddress));
  };
  observe(builder, access, builder.getInt64(offset), size, keepsValue);
  if (access.isCounted)
    countChange(build, builder, builder.CreateNot(keepsValue(builder)));
  // The shadow goes first, as another thread may be waiting for the data.
  writeShadow(builder, access, offset, shadow);
  StoreInst *store =
      builder.CreateAlignedStore(value, at(builder, access, Plane::Data, offset), anyAddress);
  if (like && access.space != Space::Private && access.space != Space::Local) {
    store->setVolatile(like->isVolatile());
    if (like->isAtomic()) {
      store->setAlignment(like->getAlign());
      store->setAtomic(like->getOrdering());
      needOrder(builder);
    }
  }
  noteWrite(builder, access, offset, size);
}

void Accesses::store(StoreInst &original) {
  Value *value = original.getValueOperand();
  Access access =
      guard(original, original.getPointerOperand(), value->getType(), original.getAlign(),
            original.isAtomic() ? Operation::AtomicWrite : Operation::Write);
  access.replaces = true;
  access.stored = value;
  Builder builder(access.valid);
  Shadow shadow = unset.of(value);
  // A struct that a function returns is stored member by member, but that is still a copy.
  if (isa<ExtractValueInst>(value) || value->getType()->isAggregateType() ||
      original.hasMetadata(tag::copies))
    addresses.noteUsage(access.pointer, {.copiedInto = true});
  else
    shadow = requireIfGlobal(builder, access, shadow, Operation::UseInStore);
  // What it copies may have been computed earlier, on its way through local memory.
  if (original.hasMetadata(tag::copies) && !shadow.isClean() && access.space != Space::Private &&
      access.space != Space::Local) {
    Value *computed = builder.CreateIsNotNull(builder.CreateAnd(shadow.origin, computedOrigin));
    Value *clean = Constant::getNullValue(shadow.bits->getType());
    const Shadow rest = requireIfGlobal(
        builder, access, {builder.CreateSelect(computed, shadow.bits, clean), shadow.origin},
        Operation::UseInStore);
    shadow.bits = builder.CreateSelect(computed, rest.bits, shadow.bits);
  }
  if (isKernelPointer(value->getType()))
    value = addresses.encode(builder, addresses.of(value));
  write(builder, access, 0, value, shadow, &original);
}

void Accesses::storeLanes(CallInst &marker) {
  Value *vector = marker.getArgOperand(1);
  const Access access = guard(marker, marker.getArgOperand(0), vector->getType(),
                              Align(constantArgument(marker, 3)), Operation::Write);
  Builder builder(access.valid);
  const Shadow whole = unset.of(vector);
  const Shadow shadow = requireIfGlobal(builder, access, whole, Operation::UseInStore);
  forEachRun(constantArgument(marker, 2), [&](unsigned first, unsigned count) {
    const auto part = [&](Value *all) {
      return count == 1
                 ? builder.CreateExtractElement(all, first)
                 : builder.CreateShuffleVector(all, to_vector(seq<int>(first, first + count)));
    };
    write(builder, access, first * vector->getType()->getScalarSizeInBits() / 8, part(vector),
          {part(shadow.bits), shadow.origin}, nullptr);
  });
}

Value *Accesses::update(Instruction &atomic) {
  Type *type = atomic.getOperand(1)->getType();
  const Align alignment(build.module.getDataLayout().getTypeStoreSize(type));
  Access access = guard(atomic, atomic.getOperand(0), type, alignment, Operation::AtomicWrite);
  Builder builder(access.valid);
  for (Value *operand : drop_begin(atomic.operands()))
    unset.require(
        builder, unset.of(operand),
        {.operation = Operation::UseInArgument, .builtin = build.info.sites[access.site].builtin});

  Shadow old = readShadow(builder, access, type);
  auto *modify = dyn_cast<AtomicRMWInst>(&atomic);
  if (modify && modify->getOperation() == AtomicRMWInst::Xchg)
    writeShadow(builder, access, 0, unset.of(Constant::getNullValue(type)));
  else
    old = requireIfGlobal(builder, access, old, Operation::UseInStore);
  if (!modify && !old.isClean()) {
    Value *pair = builder.CreateInsertValue(Constant::getNullValue(shadowTypeOf(atomic.getType())),
                                            old.bits, 0);
    old.bits = builder.CreateInsertValue(pair, anyBit(builder, old.bits), 1);
  }

  const auto current = [&] {
    return builder.CreateAlignedLoad(type, at(builder, access, Plane::Data), anyAddress);
  };
  Value *before = access.isCounted ? current() : nullptr;
  Instruction *copy = atomic.clone();
  copy->setOperand(0, at(builder, access, Plane::Data));
  Value *outcome = builder.CreateFreeze(builder.Insert(copy));
  if (before)
    countChange(build, builder, builder.CreateNot(sameBits(builder, before, current())));
  if (!modify)
    access.siteTaken =
        builder.CreateSelect(builder.CreateExtractValue(outcome, 1), builder.getInt32(access.site),
                             builder.getInt32(access.failureSite));
  observe(builder, access, builder.getInt64(0), access.size);
  if (access.space != Space::Local && showsOrder(atomic))
    needOrder(builder);
  // A work-group has its thread to itself.
  if (access.space == Space::Local && build.variant.rowLanes != 0)
    setAtomicSyncScopeID(copy, SyncScope::SingleThread);
  else if (access.space == Space::Local && modify)
    lowerAtomicRMWInst(cast<AtomicRMWInst>(copy));
  else if (access.space == Space::Local)
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(copy));
  noteWrite(builder, access, 0, access.size);
  return resultWithShadow(access, atomic, outcome, old);
}

void Accesses::copyOrigins(Builder &builder, const Access &to, const Access &from) {
  const auto *size = dyn_cast<ConstantInt>(to.size);
  if (!keepsOrigins() || !size || size->getZExtValue() < originUnit)
    return;
  const uint64_t words = size->getZExtValue() / originUnit;
  Value *source = at(builder, from, Plane::Origins);
  Value *target = at(builder, to, Plane::Origins);
  if (size->getZExtValue() > maxOriginBytes) {
    builder.CreateMemMove(target, anyAddress, source, anyAddress, words * originUnit);
    return;
  }
  Value *origins = builder.CreateAlignedLoad(FixedVectorType::get(builder.getInt32Ty(), words),
                                             source, anyAddress);
  Value *own =
      builder.CreateVectorSplat(words, addresses.field(builder, from.address, builder.getInt32Ty(),
                                                       offsetof(abi::Object, variable)));
  builder.CreateAlignedStore(builder.CreateSelect(builder.CreateIsNull(origins), own, origins),
                             target, anyAddress);
}

void Accesses::fill(Builder &builder, const Access &access, Value *byte) {
  observe(builder, access, builder.getInt64(0), access.size,
          [](Builder &check) { return check.getFalse(); });
  builder.CreateMemSet(at(builder, access, Plane::Data), byte, access.size, anyAddress);
  if (build.variant.uninitialized && !isKnownToBeSet(access))
    builder.CreateMemSet(at(builder, access, Plane::Unset), builder.getInt8(0), access.size,
                         anyAddress);
}

void Accesses::copy(MemIntrinsic &original) {
  Value *size =
      Builder(&original).CreateZExt(original.getLength(), Type::getInt64Ty(original.getContext()));
  const Access to = guard(original, &original, original.getRawDest(), size,
                          original.getDestAlign().valueOrOne(), Operation::Write);
  if (auto *set = dyn_cast<MemSetInst>(&original)) {
    Builder builder(to.valid);
    fill(builder, to, set->getValue());
  } else {
    auto &transfer = cast<MemTransferInst>(original);
    const Access from = guard(original, to.valid, transfer.getRawSource(), size,
                              transfer.getSourceAlign().valueOrOne(), Operation::Read);
    if (from.invalid) {
      Builder zeros(from.invalid->getTerminator());
      fill(zeros, to, zeros.getInt8(0));
    }
    Builder builder(from.valid);
    observe(builder, from, builder.getInt64(0), size);
    observe(builder, to, builder.getInt64(0), size, [&](Builder &check) {
      const FunctionCallee compare = build.module.getOrInsertFunction(
          "memcmp", check.getInt32Ty(), check.getPtrTy(), check.getPtrTy(), check.getInt64Ty());
      return check.CreateIsNull(check.CreateCall(
          compare, {at(check, to, Plane::Data), at(check, from, Plane::Data), size}));
    });
    const auto move = [&](Plane plane) {
      builder.CreateMemMove(at(builder, to, plane), anyAddress, at(builder, from, plane),
                            anyAddress, size);
    };
    move(Plane::Data);
    if (keepsOnlySetBits(from) || keepsOnlySetBits(to)) {
      copySetBytes(builder, to, from);
    } else if (build.variant.uninitialized) {
      move(Plane::Unset);
      copyOrigins(builder, to, from);
      addresses.noteUsage(to.pointer, {.copiedInto = true});
    }
  }
  Builder builder(to.valid);
  if (to.isCounted)
    countChange(build, builder, builder.getTrue());
  noteWrite(builder, to, 0, size);
}

void Accesses::retire(CallInst &marker) {
  Builder builder(&marker);
  builder.CreateStore(marker.getArgOperand(1),
                      addresses.retiredFlag(builder, addresses.of(marker.getArgOperand(0))));
}

void Accesses::declare(CallInst &marker) {
  Builder builder(&marker);
  Access access;
  access.address = addresses.of(marker.getArgOperand(0));
  Value *size = marker.getArgOperand(1);
  // Zeros, so that what an unset variable holds does not depend on the work-items before it.
  builder.CreateMemSet(at(builder, access, Plane::Data), builder.getInt8(0), size, anyAddress);
  if (!build.variant.uninitialized)
    return;
  builder.CreateMemSet(at(builder, access, Plane::Unset),
                       builder.CreateSExt(marker.getArgOperand(2), builder.getInt8Ty()), size,
                       anyAddress);
  if (keepsOrigins())
    builder.CreateMemSet(at(builder, access, Plane::Origins), builder.getInt8(0),
                         alignTo(constantArgument(marker, 1), originUnit), anyAddress);
}

} // namespace kloupe::engine
