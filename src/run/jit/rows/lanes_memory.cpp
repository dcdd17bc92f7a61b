// A row's loads and stores: one wide access where the lanes lie side by side or nearly so, and
// otherwise a gather or a scatter.
#include "jit/codegen/host.h"
#include "jit/rows/lanes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

namespace kloupe::engine::rows {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned widestSpacing = 4;
constexpr unsigned mostParts = 4;
/// Of a bitmap, what one 64-bit access from a byte's start is sure to cover.
constexpr uint64_t bitsAtOnce = 56;
const Align anyAddress(1);

/// The start of a variable, or of one of the arrays that the context leads to. An object that was
/// looked up may be of any size.
bool startsSmallArray(const Value *pointer) {
  const auto *load = dyn_cast<LoadInst>(pointer);
  if (!load || !load->hasMetadata(LLVMContext::MD_invariant_load))
    return isa<AllocaInst>(pointer);
  const Value *table = getUnderlyingObject(load->getPointerOperand());
  return isa<Argument>(table) || startsSmallArray(table);
}

/// Whether the host can mask any element, and can scatter.
bool hasAllMasks() { return hostRowLanes() >= 16; }

/// LLVM would branch for each lane, which is slow to compile and to run.
bool lacksMasks(const Type *type) {
  return !hasAllMasks() && !type->isPointerTy() && type->getScalarSizeInBits() < 32;
}

} // namespace

/// The distance between the lanes, in elements, if one wide access can cover them.
std::optional<unsigned> Lanes::spacingOf(Value *pointer, Type *type) const {
  const Shape shape = shapes.of(pointer);
  const DataLayout &layout = function.getDataLayout();
  const auto size = static_cast<int64_t>(layout.getTypeAllocSize(type));
  if (layout.getTypeSizeInBits(type) != 8 * static_cast<uint64_t>(size))
    refuse("it accesses memory in units that are no whole bytes");
  if (shape.kind != Shape::Strided || shape.stride <= 0 || shape.stride % size != 0 ||
      shape.stride / size > widestSpacing)
    return std::nullopt;
  return shape.stride / size;
}

/// With zeros between the lanes.
Value *Lanes::spread(Value *lanesOfVector, unsigned spacing) {
  if (spacing == 1)
    return lanesOfVector;
  SmallVector<int> order(size_t{lanes} * spacing, static_cast<int>(lanes));
  for (unsigned lane = 0; lane < lanes; ++lane)
    order[size_t{lane} * spacing] = static_cast<int>(lane);
  return builder.CreateShuffleVector(lanesOfVector,
                                     Constant::getNullValue(lanesOfVector->getType()), order);
}

/// For a gather or a scatter, which is quicker with one base and 32-bit offsets.
Value *Lanes::addresses(Value *pointer) {
  SmallMapVector<Value *, APInt, 4> indices;
  APInt constant(64, 0);
  Value *root = pointer;
  for (const auto *step = dyn_cast<GEPOperator>(root);
       step && step->collectOffset(function.getDataLayout(), 64, indices, constant);
       step = dyn_cast<GEPOperator>(root))
    root = step->getOperand(0);
  const Shape shape = shapes.of(root);
  if (shape.kind != Shape::Strided || !startsSmallArray(root))
    return vector(pointer);
  Type *type = wide(builder.getInt32Ty());
  const auto each = [&](const APInt &number) { return ConstantInt::get(type, number.trunc(32)); };
  Value *offsets =
      builder.CreateAdd(each(constant), builder.CreateMul(builder.CreateStepVector(type),
                                                          each(APInt(64, shape.stride))));
  for (const auto &[index, scale] : indices)
    offsets = builder.CreateAdd(
        offsets, builder.CreateMul(builder.CreateSExtOrTrunc(vector(index), type), each(scale)));
  return builder.CreatePtrAdd(kept(root), builder.CreateSExt(offsets, wide(builder.getInt64Ty())));
}

/// An aligned word lies in one page, so it is safe to read the one around each byte.
Value *Lanes::gatherBytes(Value *pointer) {
  Type *words = wide(builder.getInt32Ty());
  Value *places = addresses(pointer);
  Value *excess = nullptr;
  auto *step = dyn_cast<GetElementPtrInst>(places);
  if (Value *offsets = nullptr; step && step->getSourceElementType()->isIntegerTy(8) &&
                                !step->getPointerOperandType()->isVectorTy() &&
                                match(step->getOperand(1), m_SExt(m_Value(offsets))) &&
                                offsets->getType() == words) {
    Value *base = builder.CreatePtrToInt(step->getPointerOperand(), builder.getInt32Ty());
    excess =
        builder.CreateAnd(builder.CreateAdd(builder.CreateVectorSplat(lanes, base), offsets), 3);
    places = builder.CreatePtrAdd(
        step->getPointerOperand(),
        builder.CreateSExt(builder.CreateSub(offsets, excess), wide(builder.getInt64Ty())));
  } else {
    excess = builder.CreateAnd(builder.CreatePtrToInt(places, words), 3);
    places = builder.CreatePtrAdd(places, builder.CreateNeg(excess));
  }
  Value *read =
      builder.CreateMaskedGather(words, places, anyAddress, mask, Constant::getNullValue(words));
  return builder.CreateTrunc(builder.CreateLShr(read, builder.CreateShl(excess, 3)),
                             wide(builder.getInt8Ty()));
}

void Lanes::unlessAllRun(function_ref<void()> some, function_ref<void()> all) {
  BasicBlock *after = newBlock();
  ifRare(any(builder.CreateNot(mask)), [&] {
    some();
    builder.CreateBr(after);
  });
  all();
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

/// What lies between the lanes is of the same object.
Value *Lanes::loadNarrow(Value *pointer, Type *type, unsigned spacing) {
  AllocaInst *result = newVariable(wide(type));
  const auto some = [&] {
    AllocaInst *pieces = newVariable(wide(type));
    builder.CreateStore(Constant::getNullValue(wide(type)), pieces);
    forEachLane([&](Value *lane) {
      builder.CreateStore(builder.CreateAlignedLoad(type, inLane(pointer, lane), anyAddress),
                          builder.CreateGEP(type, pieces, lane));
    });
    builder.CreateStore(builder.CreateLoad(wide(type), pieces), result);
  };
  // Two loads that overlap, so that neither reaches past the last lane.
  const unsigned half = lanes / 2 * spacing;
  const auto halfAt = [&](unsigned first) {
    return builder.CreateAlignedLoad(FixedVectorType::get(type, half),
                                     builder.CreateConstGEP1_32(type, kept(pointer), first),
                                     anyAddress);
  };
  SmallVector<int> order;
  for (unsigned lane = 0; lane < lanes; ++lane)
    order.push_back(static_cast<int>(lane * spacing + (lane < lanes / 2 ? 0 : spacing - 1)));
  unlessAllRun(some, [&] {
    builder.CreateStore(
        spacing == 1 ? builder.CreateAlignedLoad(wide(type), kept(pointer), anyAddress)
                     : builder.CreateShuffleVector(halfAt(0), halfAt(half - (spacing - 1)), order),
        result);
  });
  return builder.CreateLoad(wide(type), result);
}

Value *Lanes::gather(Value *pointer, Type *type) {
  if (type->isIntegerTy(8) && function.getDataLayout().isLittleEndian())
    return gatherBytes(pointer);
  return builder.CreateMaskedGather(wide(type), addresses(pointer), anyAddress, mask,
                                    Constant::getNullValue(wide(type)));
}

/// Loads at known distances are quicker than a gather.
Value *Lanes::loadFarApart(Value *pointer, Type *type) {
  AllocaInst *result = newVariable(wide(type));
  unlessAllRun([&] { builder.CreateStore(gather(pointer, type), result); },
               [&] {
                 Value *all = PoisonValue::get(wide(type));
                 for (unsigned lane = 0; lane < lanes; ++lane)
                   all = builder.CreateInsertElement(
                       all, builder.CreateAlignedLoad(type, inLane(pointer, lane), anyAddress),
                       lane);
                 builder.CreateStore(all, result);
               });
  return builder.CreateLoad(wide(type), result);
}

Value *Lanes::load(Value *pointer, Type *type) {
  const std::optional<unsigned> spacing = spacingOf(pointer, type);
  if (spacing && lacksMasks(type))
    return loadNarrow(pointer, type, *spacing);
  if (!spacing)
    return liesApart(pointer) && !hasAllMasks() ? loadFarApart(pointer, type)
                                                : gather(pointer, type);
  Type *all = FixedVectorType::get(type, lanes * *spacing);
  Value *read = builder.CreateMaskedLoad(all, kept(pointer), anyAddress, spread(mask, *spacing),
                                         Constant::getNullValue(all));
  return *spacing == 1 ? read
                       : builder.CreateShuffleVector(read, createStrideMask(0, *spacing, lanes));
}

/// Each lane's elements lie side by side in `values`. A lane that is not among `chosen` stores to a
/// place of no account, which spares a branch.
void Lanes::scatter(Value *pointer, Value *values, Value *chosen) {
  const unsigned count = lanesOf(values->getType()) / lanes;
  if (count == 1 && hasAllMasks()) {
    builder.CreateMaskedScatter(values, addresses(pointer), anyAddress, chosen);
    return;
  }
  if (!nowhere)
    nowhere = newVariable(ArrayType::get(builder.getInt64Ty(), mostParts));
  Value *unused = builder.CreatePointerBitCastOrAddrSpaceCast(nowhere, pointer->getType());
  Value *places = shapes.of(pointer).kind == Shape::Varying ? addresses(pointer) : nullptr;
  Value *bits = bitsOf(chosen);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    Value *place = builder.CreateSelect(
        builder.CreateIsNotNull(builder.CreateAnd(bits, uint64_t{1} << lane)),
        places ? builder.CreateExtractElement(places, lane) : inLane(pointer, lane), unused);
    builder.CreateAlignedStore(
        count == 1
            ? builder.CreateExtractElement(values, lane)
            : builder.CreateShuffleVector(values, createSequentialMask(lane * count, count, 0)),
        place, anyAddress);
  }
}

Value *Lanes::maskOfParts(unsigned count) {
  return count == 1 ? mask : builder.CreateShuffleVector(mask, createReplicatedMask(count, lanes));
}

/// Each lane's elements lie side by side in `values`.
void Lanes::store(Value *pointer, Value *values) {
  Type *type = values->getType()->getScalarType();
  const unsigned count = lanesOf(values->getType()) / lanes;
  const std::optional<unsigned> spacing = spacingOf(pointer, type);
  if (spacing != count) {
    if (spacing && count == 1 && !lacksMasks(type))
      builder.CreateMaskedStore(spread(values, *spacing), kept(pointer), anyAddress,
                                spread(mask, *spacing));
    else
      scatter(pointer, values, mask);
    return;
  }
  const auto some = [&] {
    if (!lacksMasks(type)) {
      builder.CreateMaskedStore(values, kept(pointer), anyAddress, maskOfParts(count));
      return;
    }
    AllocaInst *pieces = newVariable(values->getType());
    builder.CreateStore(values, pieces);
    forEachLane([&](Value *lane) {
      builder.CreateAlignedStore(builder.CreateLoad(type, builder.CreateGEP(type, pieces, lane)),
                                 inLane(pointer, lane), anyAddress);
    });
  };
  // Without the widest vectors, a masked store takes several times as long as a plain one.
  if (hasAllMasks())
    some();
  else
    unlessAllRun(some, [&] { builder.CreateAlignedStore(values, kept(pointer), anyAddress); });
}

/// The accesses that were one of a vector, before it was split into scalars. Otherwise just
/// `first`.
SmallVector<Instruction *, 4> Lanes::partsFrom(Instruction &first) const {
  const DataLayout &layout = function.getDataLayout();
  const auto placeOf = [&](const Instruction &access) {
    int64_t offset = 0;
    const Value *base =
        GetPointerBaseWithConstantOffset(getLoadStorePointerOperand(&access), offset, layout);
    return std::pair(base, offset);
  };
  Type *type = getLoadStoreType(&first);
  SmallVector<Instruction *, 4> parts{&first};
  if (!is_contained({32U, 64U}, type->getScalarSizeInBits()) ||
      shapes.of(getLoadStorePointerOperand(&first)).isUniform())
    return parts;
  auto next = placeOf(first);
  for (Instruction *at = first.getNextNode(); at && parts.size() < mostParts;
       at = at->getNextNode()) {
    if (!at->mayReadOrWriteMemory())
      continue;
    next.second += type->getScalarSizeInBits() / 8;
    if (at->getOpcode() != first.getOpcode() || at->isAtomic() || getLoadStoreType(at) != type ||
        placeOf(*at) != next)
      break;
    parts.push_back(at);
  }
  parts.resize(std::bit_floor(parts.size()));
  return parts;
}

Value *Lanes::emitLoad(LoadInst &read) {
  if (Value *part = loadedParts.lookup(&read))
    return part;
  Value *pointer = read.getPointerOperand();
  const SmallVector<Instruction *, 4> parts = partsFrom(read);
  const unsigned count = parts.size();
  if (count == 1 || spacingOf(pointer, read.getType()) != count)
    return load(pointer, read.getType());
  Type *all = FixedVectorType::get(read.getType(), lanes * count);
  Value *values = builder.CreateMaskedLoad(all, kept(pointer), anyAddress, maskOfParts(count),
                                           Constant::getNullValue(all));
  for (const auto [index, part] : enumerate(parts))
    loadedParts[part] = builder.CreateShuffleVector(values, createStrideMask(index, count, lanes));
  return loadedParts[&read];
}

/// The parts of a vector are stored together, in the place of the last.
void Lanes::emitStore(StoreInst &write) {
  if (storedParts.empty())
    storedParts = partsFrom(write);
  if (storedParts.back() != &write)
    return;
  SmallVector<Value *> values;
  for (Instruction *part : storedParts)
    values.push_back(vector(part->getOperand(0)));
  store(getLoadStorePointerOperand(storedParts.front()),
        values.size() == 1
            ? values.front()
            : builder.CreateShuffleVector(concatenateVectors(builder, values),
                                          createInterleaveMask(lanes, values.size())));
  storedParts.clear();
}

bool Lanes::liesApart(Value *pointer) const {
  const Shape shape = shapes.of(pointer);
  return shape.kind == Shape::Strided && shape.stride != 0;
}

/// A lane that finds another value there afterwards shares its place.
Value *Lanes::storeAndFindLosers(Value *pointer, Value *lanesOfValue) {
  store(pointer, lanesOfValue);
  Value *found = load(pointer, lanesOfValue->getType()->getScalarType());
  return builder.CreateAnd(builder.CreateFreeze(builder.CreateICmpNE(found, lanesOfValue)), mask);
}

void Lanes::agree(CallInst &call) {
  Value *pointer = call.getArgOperand(0);
  Value *value = call.getArgOperand(1);
  if (!liesApart(pointer) && !shapes.of(value).isUniform())
    giveUpIf(any(storeAndFindLosers(pointer, vector(value))));
}

void Lanes::putTag(CallInst &call) {
  Value *pointer = call.getArgOperand(0);
  Value *tags = vector(call.getArgOperand(1));
  if (liesApart(pointer))
    return store(pointer, tags);
  Value *lost = storeAndFindLosers(pointer, tags);
  Value *several = call.getArgOperand(2);
  if (isZero(several))
    giveUpIf(any(lost));
  else
    ifRare(any(lost), [&] { scatter(pointer, vector(several), lost); });
}

void Lanes::claimBits(Value *bitmap, Value *first, Value *bits) {
  Value *place = builder.CreatePtrAdd(bitmap, builder.CreateLShr(first, 3));
  Value *old = builder.CreateAlignedLoad(builder.getInt64Ty(), place, anyAddress);
  bits = builder.CreateShl(bits, builder.CreateAnd(first, 7));
  ifRare(builder.CreateIsNotNull(builder.CreateAnd(old, bits)), [&] {
    createCall(builder, abi::entry::claimedTwice, builder.getVoidTy(), function.getArg(0));
    giveUpIf(builder.getTrue());
  });
  builder.CreateAlignedStore(builder.CreateOr(old, bits), place, anyAddress);
}

void Lanes::claim(CallInst &call) {
  Value *bitmap = kept(call.getArgOperand(0));
  Value *first = call.getArgOperand(1);
  const uint64_t count = constantArgument(call, 2);
  const uint64_t own = maskTrailingOnes<uint64_t>(count);
  const Shape shape = shapes.of(first);
  const uint64_t stride = shape.stride;
  if (shape.kind != Shape::Strided || stride < count || stride > bitsAtOnce ||
      stride * (lanes - 1) + count > bitsAtOnce)
    return forEachLane(
        [&](Value *lane) { claimBits(bitmap, inLane(first, lane), builder.getInt64(own)); });

  SmallVector<uint64_t> ofLanes;
  for (unsigned lane = 0; lane < lanes; ++lane)
    ofLanes.push_back(own << lane * stride);
  Constant *all = ConstantDataVector::get(builder.getContext(), ofLanes);
  Value *bits = stride == 1 ? builder.CreateZExt(bitsOf(mask), builder.getInt64Ty())
                            : builder.CreateOrReduce(builder.CreateSelect(
                                  mask, all, Constant::getNullValue(all->getType())));
  // The lanes before the first that runs may lie outside the object.
  Value *skipped = builder.CreateBinaryIntrinsic(Intrinsic::cttz, bits, builder.getTrue());
  claimBits(bitmap, builder.CreateAdd(kept(first), skipped), builder.CreateLShr(bits, skipped));
}

} // namespace kloupe::engine::rows
