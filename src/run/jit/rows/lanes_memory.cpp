// A row's loads and stores: one wide access where the lanes lie side by side or nearly so, and
// otherwise a gather or a scatter.
#include "jit/rows/lanes.h"

#include <llvm/Analysis/VectorUtils.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

constexpr unsigned widestSpacing = 4;
const Align anyAddress(1);

} // namespace

/// The distance between the lanes, in elements, if one wide access can cover them.
std::optional<unsigned> Lanes::spacingOf(Value *pointer, Type *type) const {
  const Shape shape = shapes.of(pointer);
  const DataLayout &layout = function.getDataLayout();
  const auto size = static_cast<int64_t>(layout.getTypeAllocSize(type));
  if (layout.getTypeSizeInBits(type) != 8 * static_cast<uint64_t>(size))
    refuse();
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

Value *Lanes::load(Value *pointer, Type *type) {
  const std::optional<unsigned> spacing = spacingOf(pointer, type);
  if (!spacing)
    return builder.CreateMaskedGather(wide(type), vector(pointer), anyAddress, mask,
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
    builder.CreateMaskedScatter(lanesOfValue, vector(pointer), anyAddress, mask);
}

void Lanes::claim(CallInst &call) {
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
    builder.CreateMaskedScatter(vector(several), vector(pointer), anyAddress, lost);
}

} // namespace kloupe::engine::rows
