// A row's loads and stores: one wide access where the lanes lie side by side or nearly so, and
// otherwise a gather or a scatter.
#include "jit/rows/lanes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

constexpr unsigned widestSpacing = 4;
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

Value *Lanes::load(Value *pointer, Type *type) {
  const std::optional<unsigned> spacing = spacingOf(pointer, type);
  if (!spacing)
    return builder.CreateMaskedGather(wide(type), addresses(pointer), anyAddress, mask,
                                      Constant::getNullValue(wide(type)));
  Type *all = FixedVectorType::get(type, lanes * *spacing);
  Value *read = builder.CreateMaskedLoad(all, kept(pointer), anyAddress, spread(mask, *spacing),
                                         Constant::getNullValue(all));
  return *spacing == 1 ? read
                       : builder.CreateShuffleVector(read, createStrideMask(0, *spacing, lanes));
}

void Lanes::store(Value *pointer, Value *lanesOfValue) {
  if (const std::optional<unsigned> spacing =
          spacingOf(pointer, lanesOfValue->getType()->getScalarType()))
    builder.CreateMaskedStore(spread(lanesOfValue, *spacing), kept(pointer), anyAddress,
                              spread(mask, *spacing));
  else
    builder.CreateMaskedScatter(lanesOfValue, addresses(pointer), anyAddress, mask);
}

void Lanes::putTag(CallInst &call) {
  Value *pointer = call.getArgOperand(0);
  Value *tags = vector(call.getArgOperand(1));
  store(pointer, tags);
  if (const Shape shape = shapes.of(pointer); shape.kind == Shape::Strided && shape.stride != 0)
    return;
  // A lane that finds another tag there shares its cell.
  Value *lost = builder.CreateAnd(
      builder.CreateFreeze(builder.CreateICmpNE(load(pointer, builder.getInt32Ty()), tags)), mask);
  Value *several = call.getArgOperand(2);
  if (isZero(several))
    giveUpIf(any(lost));
  else
    builder.CreateMaskedScatter(vector(several), addresses(pointer), anyAddress, lost);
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
