#include "jit/instrument/unset_bits.h"

#include "jit/rows/rows.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

Value *either(Builder &builder, Value *first, Value *second) {
  return isZero(first) ? second : isZero(second) ? first : builder.CreateOr(first, second);
}

Value *both(Builder &builder, Value *first, Value *second) {
  return isZero(first) ? first : isZero(second) ? second : builder.CreateAnd(first, second);
}

Constant *allUnset(Type *type) {
  if (!type->isAggregateType())
    return Constant::getAllOnesValue(type);
  if (auto *array = dyn_cast<ArrayType>(type))
    return ConstantArray::get(
        array, std::vector(array->getNumElements(), allUnset(array->getElementType())));
  std::vector<Constant *> members;
  for (Type *member : type->subtypes())
    members.push_back(allUnset(member));
  return ConstantStruct::get(cast<StructType>(type), members);
}

/// All ones where `condition`, which is one flag or one for each lane, holds.
Value *spread(Builder &builder, Value *condition, Type *type) {
  if (isZero(condition))
    return Constant::getNullValue(type);
  if (condition->getType()->isVectorTy() || type->isIntegerTy())
    return builder.CreateSExt(condition, type);
  return builder.CreateSelect(condition, allUnset(type), Constant::getNullValue(type));
}

/// Carries only move upwards.
Value *withCarries(Builder &builder, Value *bits) {
  return builder.CreateOr(bits, builder.CreateNeg(bits));
}

bool sameLaneCount(const Type *first, const Type *second) {
  const auto *left = dyn_cast<FixedVectorType>(first);
  const auto *right = dyn_cast<FixedVectorType>(second);
  return left && right && left->getNumElements() == right->getNumElements();
}

auto inputsOf(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  return call ? call->args() : instruction.operands();
}

/// A row of one work-item gives up if unset bits come to this, so what follows needs no shadows.
bool computes(const Instruction &instruction) {
  return isa<BinaryOperator>(instruction) && !onlyMovesBits(instruction);
}

bool mayBringUnsetBits(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return isKernelPointer(load->getPointerOperandType());
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) || markerOf(&instruction);
}

} // namespace

Type *shadowTypeOf(Type *type) {
  if (auto *array = dyn_cast<ArrayType>(type))
    return ArrayType::get(shadowTypeOf(array->getElementType()), array->getNumElements());
  if (auto *record = dyn_cast<StructType>(type)) {
    SmallVector<Type *> members;
    for (Type *member : record->elements())
      members.push_back(shadowTypeOf(member));
    return StructType::get(type->getContext(), members, record->isPacked());
  }
  const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
  return type->getWithNewType(IntegerType::get(type->getContext(), bits));
}

Value *anyBit(Builder &builder, Value *bits) {
  Type *type = bits->getType();
  if (isZero(bits))
    return builder.getFalse();
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return builder.CreateIsNotNull(builder.CreateBitCast(
        builder.CreateIsNotNull(bits), builder.getIntNTy(vector->getNumElements())));
  if (!type->isAggregateType())
    return builder.CreateIsNotNull(bits);
  Value *any = builder.getFalse();
  for (unsigned member = 0; member < memberCount(type); ++member)
    any = either(builder, any, anyBit(builder, builder.CreateExtractValue(bits, member)));
  return any;
}

bool onlyMovesBits(const Instruction &instruction) {
  // Packing a struct shifts by whole bytes. Any other shift multiplies or divides.
  if (instruction.isShift()) {
    const auto *distance = dyn_cast<ConstantInt>(instruction.getOperand(1));
    return distance && distance->getValue().urem(8) == 0;
  }
  return isa<PHINode, SelectInst, FreezeInst, BitCastInst, TruncInst, ZExtInst, SExtInst,
             ExtractElementInst, InsertElementInst, ShuffleVectorInst, ExtractValueInst,
             InsertValueInst>(instruction) ||
         instruction.getOpcode() == Instruction::Or ||
         (instruction.getOpcode() == Instruction::And && isa<Constant>(instruction.getOperand(1)));
}

UnsetBits::UnsetBits(Build &state) : build(state) {
  tellsCopiesApart = any_of(instructionsOf(*build.item), [](const Instruction *instruction) {
    return instruction->hasMetadata(tag::copies);
  });
  if (build.variant.uninitialized)
    suspects =
        reachedFrom(*build.item, mayBringUnsetBits, [](const Instruction &) { return true; });
}

Shadow UnsetBits::of(Value *value) const {
  if (const auto found = shadows.find(value); found != shadows.end())
    return found->second;
  return {Constant::getNullValue(shadowTypeOf(value->getType())),
          ConstantInt::get(Type::getInt32Ty(value->getContext()), 0)};
}

Value *UnsetBits::binaryBits(Builder &builder, BinaryOperator &operation) {
  Value *left = operation.getOperand(0);
  Value *right = operation.getOperand(1);
  Value *leftBits = of(left).bits;
  Value *rightBits = of(right).bits;
  switch (operation.getOpcode()) {
  case Instruction::Or:
    left = builder.CreateNot(left);
    right = builder.CreateNot(right);
    [[fallthrough]];
  case Instruction::And: // A set zero in either operand settles the bit.
    return either(builder, both(builder, leftBits, either(builder, right, rightBits)),
                  both(builder, rightBits, left));
  case Instruction::Xor:
    return either(builder, leftBits, rightBits);
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return either(builder, builder.CreateBinOp(operation.getOpcode(), leftBits, right),
                  spread(builder, builder.CreateIsNotNull(rightBits), leftBits->getType()));
  case Instruction::Add:
  case Instruction::Sub:
    return withCarries(builder, either(builder, leftBits, rightBits));
  case Instruction::Mul: { // `x * (i < n)` is a common way to mask: a set zero settles every bit.
    const auto unlessZero = [&](Value *bits, Value *other, Value *otherBits) {
      if (isZero(bits))
        return bits;
      return builder.CreateSelect(builder.CreateIsNull(either(builder, other, otherBits)),
                                  Constant::getNullValue(bits->getType()), bits);
    };
    return withCarries(builder, either(builder, unlessZero(leftBits, right, rightBits),
                                       unlessZero(rightBits, left, leftBits)));
  }
  default:
    return lanewiseBits(builder, operation);
  }
}

/// Two values that differ in a set bit are unequal, whatever the rest is.
Value *UnsetBits::equalityBits(Builder &builder, ICmpInst &comparison) {
  Value *left = comparison.getOperand(0);
  Value *right = comparison.getOperand(1);
  Value *bits = either(builder, of(left).bits, of(right).bits);
  Value *difference = builder.CreateAnd(builder.CreateXor(left, right), builder.CreateNot(bits));
  return builder.CreateAnd(builder.CreateIsNotNull(bits), builder.CreateIsNull(difference));
}

/// Instructions that move parts of vectors and structs do the same to the shadows.
Value *UnsetBits::laneMoveBits(Builder &builder, Instruction &instruction) {
  const auto bits = [&](unsigned index) { return of(instruction.getOperand(index)).bits; };
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
    return builder.CreateShuffleVector(bits(0), bits(1), shuffle->getShuffleMask());
  if (auto *extract = dyn_cast<ExtractValueInst>(&instruction))
    return builder.CreateExtractValue(bits(0), extract->getIndices());
  if (auto *insert = dyn_cast<InsertValueInst>(&instruction))
    return builder.CreateInsertValue(bits(0), bits(1), insert->getIndices());
  const unsigned last = instruction.getNumOperands() - 1;
  Value *index = instruction.getOperand(last);
  Value *moved = isa<ExtractElementInst>(instruction)
                     ? builder.CreateExtractElement(bits(0), index)
                     : builder.CreateInsertElement(bits(0), bits(1), index);
  if (!isa<Constant>(index))
    moved = builder.CreateFreeze(moved);
  return either(builder, moved, spread(builder, anyBit(builder, bits(last)), moved->getType()));
}

/// Any unset bit of an input spoils its lane of the result, or all of it if the shapes differ.
Value *UnsetBits::lanewiseBits(Builder &builder, Instruction &instruction) {
  Type *type = shadowTypeOf(instruction.getType());
  const auto *call = dyn_cast<CallInst>(&instruction);
  const StringRef callee = call ? call->getCalledOperand()->getName() : "";
  Value *result = Constant::getNullValue(type);
  for (Value *input : inputsOf(instruction)) {
    Value *bits = of(input).bits;
    const bool byLane = sameLaneCount(bits->getType(), type) && !callee.contains("normalize");
    result = either(
        builder, result,
        spread(builder, byLane ? builder.CreateIsNotNull(bits) : anyBit(builder, bits), type));
  }
  if (!callee.starts_with("_Z5cross"))
    return result;
  const int lanes = cast<FixedVectorType>(type)->getNumElements();
  const auto rotated = [&](int by) {
    const int mask[] = {by % 3, (by + 1) % 3, (by + 2) % 3, lanes};
    return builder.CreateShuffleVector(result, Constant::getNullValue(type), ArrayRef(mask, lanes));
  };
  return builder.CreateOr(rotated(1), rotated(2));
}

Value *UnsetBits::bitsOf(Builder &builder, Instruction &instruction) {
  Type *type = shadowTypeOf(instruction.getType());
  Value *first = of(instruction.getOperand(0)).bits;
  switch (instruction.getOpcode()) {
  case Instruction::Freeze:
  case Instruction::FNeg:
  case Instruction::AddrSpaceCast:
  case Instruction::BitCast:
    return builder.CreateBitCast(first, type);
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return builder.CreateZExtOrTrunc(first, type);
  case Instruction::SExt:
    return builder.CreateSExt(first, type);
  case Instruction::Select: {
    Value *chosen =
        builder.CreateSelect(instruction.getOperand(0), of(instruction.getOperand(1)).bits,
                             of(instruction.getOperand(2)).bits);
    return isZero(first) ? chosen : builder.CreateSelect(first, allUnset(type), chosen);
  }
  case Instruction::ShuffleVector:
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
    return laneMoveBits(builder, instruction);
  default:
    if (auto *operation = dyn_cast<BinaryOperator>(&instruction))
      return binaryBits(builder, *operation);
    if (auto *comparison = dyn_cast<ICmpInst>(&instruction);
        comparison && comparison->isEquality() &&
        !comparison->getOperand(0)->getType()->isPointerTy())
      return equalityBits(builder, *comparison);
    return lanewiseBits(builder, instruction);
  }
}

Value *UnsetBits::originOf(Builder &builder, Instruction &instruction) {
  Value *origin = nullptr;
  for (Value *input : reverse(inputsOf(instruction))) {
    const Shadow shadow = of(input);
    if (shadow.isClean() || shadow.origin == origin)
      continue;
    if (build.variant.rowLanes != 0)
      return builder.getInt32(0);
    origin = origin ? builder.CreateSelect(anyBit(builder, shadow.bits), shadow.origin, origin)
                    : shadow.origin;
  }
  return origin;
}

void UnsetBits::propagate(Instruction &instruction) {
  if (!suspects.contains(&instruction) || instruction.getType()->isVoidTy())
    return;
  Builder builder(&instruction);
  if (auto *phi = dyn_cast<PHINode>(&instruction)) {
    const unsigned edges = phi->getNumIncomingValues();
    set(phi, {builder.CreatePHI(shadowTypeOf(phi->getType()), edges),
              builder.CreatePHI(builder.getInt32Ty(), edges)});
    phis.push_back(phi);
  } else if (markerOf(&instruction) == Marker::Unset) {
    set(&instruction, {allUnset(shadowTypeOf(instruction.getType())), instruction.getOperand(0)});
  } else if (build.variant.rowLanes == 1 && computes(instruction)) {
    for (Value *input : inputsOf(instruction))
      require(builder, of(input), {});
  } else if (Value *origin = originOf(builder, instruction)) {
    if (tellsCopiesApart && !onlyMovesBits(instruction))
      origin = builder.CreateOr(origin, computedOrigin);
    set(&instruction, {bitsOf(builder, instruction), origin});
  }
}

void UnsetBits::completePhis() {
  for (PHINode *phi : phis) {
    const Shadow merged = of(phi);
    for (const auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
      cast<PHINode>(merged.bits)->addIncoming(of(value).bits, block);
      cast<PHINode>(merged.origin)->addIncoming(of(value).origin, block);
    }
  }
}

void UnsetBits::reportIf(Builder &builder, Value *condition, Value *origin, uint32_t site) {
  if (build.variant.rowLanes != 0)
    return rows::giveUpIf(build, builder, condition);
  Builder report(ifRarely(builder, condition));
  callRuntime(build, report, abi::entry::unsetUse, report.getVoidTy(),
              {report.getInt32(site), origin})
      ->addFnAttr(Attribute::Cold);
}

Value *UnsetBits::require(Builder &builder, const Shadow &shadow, Site site) {
  Value *isUnset = anyBit(builder, shadow.bits);
  if (!isZero(isUnset))
    reportIf(builder, isUnset, shadow.origin, build.addSite(builder, std::move(site)));
  return isUnset;
}

} // namespace kloupe::engine
