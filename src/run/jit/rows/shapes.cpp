#include "jit/rows/shapes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace kloupe::engine::rows {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr Shape varying{Shape::Varying};
constexpr Shape uniform{Shape::Strided};
/// A wrap is rare if a row covers no more than one part in this power of two of the type's range.
constexpr unsigned rarity = 14;

Shape strided(const Type *type, uint64_t stride, unsigned zeros) {
  const unsigned bits = type->isPointerTy() ? 64 : type->getIntegerBitWidth();
  if (bits < 8 || bits > 64)
    return varying;
  return {Shape::Strided, SignExtend64(stride, bits), std::min(zeros, 64U)};
}

} // namespace

Shapes::Shapes(Function &function, unsigned rowLanes, const DominatorTree &tree,
               const LoopInfo &loopInfo)
    : lanes(rowLanes), dominators(tree), loops(loopInfo), layout(function.getDataLayout()) {
  const ReversePostOrderTraversal blocks(&function);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BasicBlock *block : blocks) {
      const bool joins = isa<PHINode>(block->front()) && lanesJoinAt(block);
      for (const Instruction &instruction : *block) {
        const Shape old = shapes.lookup(&instruction);
        if (old.kind == Shape::Varying)
          continue;
        Shape shape = joins && isa<PHINode>(instruction) ? varying : compute(instruction);
        if (old.kind == Shape::Strided && shape.kind == Shape::Strided) {
          shape.zeros = std::min(shape.zeros, old.zeros);
          shape = shape.stride == old.stride ? shape : varying;
        }
        changed |= shape != old;
        shapes[&instruction] = shape;
      }
    }
  }
}

Shape Shapes::of(const Value *value) const {
  return isa<Instruction>(value) ? shapes.lookup(value) : uniform;
}

uint64_t Shapes::strideOf(const AllocaInst &slot) {
  return alignTo(slot.getAllocationSize(slot.getDataLayout())->getFixedValue(), slot.getAlign());
}

bool Shapes::parts(const BasicBlock *block) const {
  const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
  if (!branch || !branch->isConditional())
    return false;
  const Shape condition = of(branch->getCondition());
  return condition.kind != Shape::Unknown && !condition.isUniform();
}

bool Shapes::lanesLeaveApart(const Loop &loop) const {
  SmallVector<BasicBlock *> exits;
  loop.getExitingBlocks(exits);
  return any_of(exits, [&](const BasicBlock *exit) {
    const bool allPassIt =
        loops.getLoopFor(exit) == &loop && dominators.dominates(exit, loop.getLoopLatch());
    return allPassIt ? parts(exit)
                     : any_of(loop.blocks(), [&](const BasicBlock *block) { return parts(block); });
  });
}

bool Shapes::lanesPartBetween(const BasicBlock *from, const BasicBlock *to) const {
  SmallPtrSet<const BasicBlock *, 16> seen{from, to};
  for (SmallVector<const BasicBlock *> pending{to}; !pending.empty();) {
    for (const BasicBlock *earlier : predecessors(pending.pop_back_val())) {
      if (parts(earlier))
        return true;
      if (seen.insert(earlier).second)
        pending.push_back(earlier);
    }
  }
  return false;
}

bool Shapes::lanesJoinAt(const BasicBlock *block) const {
  if (loops.isLoopHeader(block))
    return false;
  for (const BasicBlock *earlier : predecessors(block))
    for (const Loop *loop = loops.getLoopFor(earlier); loop && !loop->contains(block);
         loop = loop->getParentLoop())
      if (lanesLeaveApart(*loop))
        return true;
  return lanesPartBetween(dominators.getNode(block)->getIDom()->getBlock(), block);
}

unsigned Shapes::zerosOf(const Value *value) const {
  const Shape shape = of(value);
  if (!shape.isUniform() || !value->getType()->isIntegerTy())
    return shape.zeros;
  const KnownBits known = computeKnownBits(value, layout);
  return known.isZero() ? 64 : known.countMinTrailingZeros();
}

/// The bits in which the lanes differ, if lane 0 has none of them, so that no lane carries.
std::optional<uint64_t> Shapes::laneBitsOf(const Shape &shape) const {
  if (shape.stride <= 0 || shape.stride > INT64_MAX / lanes)
    return std::nullopt;
  const unsigned top = std::bit_width(static_cast<uint64_t>(shape.stride) * (lanes - 1));
  if (top > shape.zeros)
    return std::nullopt;
  return maskTrailingOnes<uint64_t>(top) &
         ~maskTrailingOnes<uint64_t>(std::countr_zero<uint64_t>(shape.stride));
}

/// The result of an operation that keeps the lanes evenly apart, unless the low `bits` of its first
/// operand wrap round.
Shape Shapes::ifNoWrap(const Instruction &operation, unsigned bits, int64_t stride) const {
  const Value *operand = operation.getOperand(0);
  const Shape from = of(operand);
  const std::optional<uint64_t> laneBits = laneBitsOf(from);
  const unsigned shift =
      std::countr_zero<uint64_t>(from.stride) - std::countr_zero<uint64_t>(stride);
  Shape shape = strided(operation.getType(), stride, from.zeros - std::min(shift, from.zeros));
  if (laneBits && static_cast<unsigned>(std::bit_width(*laneBits)) < bits)
    return shape;
  // An unsigned `i - 1` wraps in the very first row.
  const bool isUnsigned = !isa<SExtInst>(operation) && operation.getOpcode() != Instruction::AShr;
  const bool mayBeNegative = from.stride < 0 || match(operand, m_Add(m_Value(), m_Negative())) ||
                             match(operand, m_Sub(m_Value(), m_Value()));
  const uint64_t distance = from.stride < 0 ? -static_cast<uint64_t>(from.stride) : from.stride;
  if ((isUnsigned && mayBeNegative) ||
      std::bit_width(distance) + std::bit_width(lanes) + rarity > bits)
    return varying;
  shape.needsTest = true;
  return shape;
}

Shape Shapes::withConstant(const Instruction &operation, const Shape &value,
                           const APInt &constant) const {
  const Type *type = operation.getType();
  const unsigned bits = type->getIntegerBitWidth();
  const uint64_t number = constant.getZExtValue();
  const std::optional<uint64_t> laneBits = laneBitsOf(value);
  const unsigned low = std::countr_zero<uint64_t>(value.stride);
  const auto isAboveLanes = [&](uint64_t shift) {
    return laneBits && shift >= static_cast<unsigned>(std::bit_width(*laneBits));
  };
  switch (operation.getOpcode()) {
  case Instruction::Mul:
    return strided(type, value.stride * number, value.zeros + constant.countr_zero());
  case Instruction::Shl:
    return number < bits
               ? strided(type, static_cast<uint64_t>(value.stride) << number, value.zeros + number)
               : varying;
  case Instruction::LShr:
  case Instruction::AShr:
    if (isAboveLanes(number))
      return uniform;
    return number <= low ? ifNoWrap(operation, bits, value.stride >> number) : varying;
  case Instruction::UDiv:
    return isAboveLanes(constant.countr_zero()) ? uniform : varying;
  case Instruction::URem:
    return isAboveLanes(constant.countr_zero())
               ? strided(type, value.stride, std::min(value.zeros, constant.countr_zero()))
               : varying;
  case Instruction::And:
    if (constant.getActiveBits() <= low || (laneBits && (number & *laneBits) == 0))
      return uniform;
    if (laneBits && (number & *laneBits) == *laneBits)
      return strided(type, value.stride, value.zeros);
    return constant.isShiftedMask() && constant.countr_zero() <= low
               ? ifNoWrap(operation, constant.getActiveBits(), value.stride)
               : varying;
  case Instruction::Or:
  case Instruction::Xor:
    if (constant.getActiveBits() <= low || (laneBits && (number & *laneBits) == 0))
      return strided(type, value.stride, std::min(value.zeros, constant.countr_zero()));
    return constant.isAllOnes() && operation.getOpcode() == Instruction::Xor
               ? strided(type, -static_cast<uint64_t>(value.stride), 0)
               : varying;
  default:
    return varying;
  }
}

Shape Shapes::ofChoice(ArrayRef<const Value *> choices) const {
  Shape shape;
  for (const Value *choice : choices) {
    const Shape next = of(choice);
    if (next.kind == Shape::Unknown || isa<UndefValue>(choice))
      continue;
    if (next.kind == Shape::Varying ||
        (shape.kind == Shape::Strided && shape.stride != next.stride))
      return varying;
    shape = {Shape::Strided, next.stride,
             shape.kind == Shape::Unknown ? next.zeros : std::min(shape.zeros, next.zeros)};
  }
  return shape.kind == Shape::Unknown ? uniform : shape;
}

Shape Shapes::ofAddress(const GetElementPtrInst &step) const {
  uint64_t stride = of(step.getPointerOperand()).stride;
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    const Shape shape = of(index.getOperand());
    if (shape.isUniform())
      continue;
    if (!index.getOperand()->getType()->isIntegerTy(64))
      return varying;
    stride += shape.stride * index.getSequentialElementStride(layout).getFixedValue();
  }
  return strided(step.getType(), stride, 0);
}

Shape Shapes::compute(const Instruction &instruction) const {
  if (isCallOf(&instruction, name::lane))
    return {Shape::Strided, 1, 64};
  if (const auto *slot = dyn_cast<AllocaInst>(&instruction))
    return strided(slot->getType(), strideOf(*slot), 0);
  if (const auto *phi = dyn_cast<PHINode>(&instruction))
    return ofChoice(SmallVector<const Value *>(phi->incoming_values()));
  if (instruction.isAtomic() || any_of(instruction.operands(), [&](const Value *operand) {
        return of(operand).kind == Shape::Varying;
      }))
    return varying;
  if (all_of(instruction.operands(), [&](const Value *operand) { return of(operand).isUniform(); }))
    return uniform;

  const Type *type = instruction.getType();
  const Value *operand = instruction.getOperand(0);
  const Shape first = of(operand);
  if (const auto *step = dyn_cast<GetElementPtrInst>(&instruction))
    return ofAddress(*step);
  if (const auto *select = dyn_cast<SelectInst>(&instruction))
    return first.isUniform() ? ofChoice({select->getTrueValue(), select->getFalseValue()})
                             : varying;
  if (isa<FreezeInst, TruncInst, PtrToIntInst, AddrSpaceCastInst>(instruction))
    return strided(type, first.stride, first.zeros);
  if (isa<SExtInst, ZExtInst>(instruction))
    return ifNoWrap(instruction, operand->getType()->getIntegerBitWidth(), first.stride);
  if (!isa<BinaryOperator>(instruction) || !type->isIntegerTy() || type->getIntegerBitWidth() > 64)
    return varying;

  const Value *other = instruction.getOperand(1);
  const unsigned zeros = std::min(zerosOf(operand), zerosOf(other));
  if (instruction.getOpcode() == Instruction::Sub)
    return strided(type, static_cast<uint64_t>(first.stride) - of(other).stride, zeros);
  if (instruction.getOpcode() == Instruction::Add)
    return strided(type, static_cast<uint64_t>(first.stride) + of(other).stride, zeros);
  const auto *constant = dyn_cast<ConstantInt>(other);
  return constant ? withConstant(instruction, first, constant->getValue()) : varying;
}

} // namespace kloupe::engine::rows
