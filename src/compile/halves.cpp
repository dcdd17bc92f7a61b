#include "compile/halves.h"

#include "compile/bit_moves.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace kloupe::compile {

using namespace llvm;

namespace {

bool isHalf(const Type *type) { return type->getScalarType()->isHalfTy(); }

Type *bitsOf(Type *type) {
  return type->getWithNewType(Type::getIntNTy(type->getContext(), type->getScalarSizeInBits()));
}

/// The neighbour of each half: away from zero where `outwards` holds, and otherwise towards it.
Value *neighbour(IRBuilderBase &builder, Value *half, Value *outwards) {
  Type *bits = bitsOf(half->getType());
  Value *step =
      builder.CreateSelect(outwards, ConstantInt::get(bits, 1), Constant::getAllOnesValue(bits));
  return builder.CreateBitCast(builder.CreateAdd(builder.CreateBitCast(half, bits), step),
                               half->getType());
}

Value *hasSign(IRBuilderBase &builder, Value *value) {
  return builder.CreateIsNeg(builder.CreateBitCast(value, bitsOf(value->getType())));
}

Value *nextHalf(IRBuilderBase &builder, Value *from, Value *to) {
  Value *isZero = builder.CreateFCmpOEQ(from, Constant::getNullValue(from->getType()));
  Value *start = builder.CreateSelect(
      isZero, builder.CreateBinaryIntrinsic(Intrinsic::copysign, from, to), from);
  Value *next = neighbour(
      builder, start, builder.CreateXor(builder.CreateFCmpOLT(from, to), hasSign(builder, start)));
  return builder.CreateSelect(builder.CreateFCmpUNO(from, to), builder.CreateFAdd(from, to),
                              builder.CreateSelect(builder.CreateFCmpOEQ(from, to), to, next));
}

Value *convertToHalf(IRBuilderBase &builder, Value *value, StringRef name, bool isUnsigned) {
  // Every integer that a float cannot hold exactly is far beyond the range of half.
  Type *floats = value->getType()->getWithNewType(builder.getFloatTy());
  if (value->getType()->isIntOrIntVectorTy())
    value = isUnsigned ? builder.CreateUIToFP(value, floats) : builder.CreateSIToFP(value, floats);
  return isHalf(value->getType()) ? value : roundToHalf(builder, value, name);
}

/// In float, the sum would be rounded twice.
Value *fusedMultiplyAdd(IRBuilderBase &builder, ArrayRef<Value *> arguments) {
  Type *type = arguments[0]->getType();
  const auto wide = [&](size_t index) {
    return builder.CreateFPExt(arguments[index], type->getWithNewType(builder.getDoubleTy()));
  };
  return builder.CreateFPTrunc(builder.CreateFAdd(builder.CreateFMul(wide(0), wide(1)), wide(2)),
                               type);
}

Value *computeInFloat(IRBuilderBase &builder, Function &builtin, ArrayRef<Value *> arguments,
                      bool converts) {
  const auto wide = [&](Type *type) {
    return isHalf(type) ? type->getWithNewType(builder.getFloatTy()) : type;
  };
  SmallVector<Value *> values;
  SmallVector<Type *> types;
  for (Value *argument : arguments) {
    types.push_back(wide(argument->getType()));
    values.push_back(isHalf(argument->getType()) ? builder.CreateFPExt(argument, types.back())
                                                 : argument);
  }
  // Comparisons of half vectors give shorts, and those of float vectors ints.
  Type *type = builtin.getReturnType();
  const bool compares = !converts && type->isIntOrIntVectorTy(16);
  Value *result = builder.CreateCall(
      builtin.getParent()->getOrInsertFunction(
          withFloats(builtin.getName()),
          FunctionType::get(compares ? type->getWithNewBitWidth(32) : wide(type), types, false)),
      values);
  if (compares)
    return builder.CreateTrunc(result, type);
  return isHalf(type) ? builder.CreateFPTrunc(result, type) : result;
}

} // namespace

Value *roundToHalf(IRBuilderBase &builder, Value *value, StringRef name) {
  Value *nearest =
      builder.CreateFPTrunc(value, value->getType()->getWithNewType(builder.getHalfTy()));
  if (!name.ends_with("_rtz") && !name.ends_with("_rtp") && !name.ends_with("_rtn"))
    return nearest;
  Value *back = builder.CreateFPExt(nearest, value->getType());
  Value *tooLow = builder.CreateFCmpOLT(back, value);
  Value *tooHigh = builder.CreateFCmpOGT(back, value);
  Value *negative = hasSign(builder, nearest);
  Value *wrong = name.ends_with("_rtp")   ? tooLow
                 : name.ends_with("_rtn") ? tooHigh
                                          : builder.CreateSelect(negative, tooLow, tooHigh);
  return builder.CreateSelect(
      wrong, neighbour(builder, nearest, builder.CreateXor(tooLow, negative)), nearest);
}

bool isHalfFunction(const Function &builtin) {
  const ArrayRef<Type *> parameters = builtin.getFunctionType()->params();
  return builtin.getName().starts_with("_Z") && !parameters.empty() &&
         (isHalf(builtin.getReturnType()) || any_of(parameters, isHalf)) &&
         none_of(parameters, [](const Type *type) { return type->isPointerTy(); });
}

Value *computeHalf(IRBuilderBase &builder, Function &builtin, ArrayRef<Value *> arguments) {
  const std::string signature = demangle(builtin.getName());
  const auto [name, parameters] = StringRef(signature).split('(');
  Type *type = builtin.getReturnType();
  if (name.starts_with("convert_half"))
    return convertToHalf(builder, arguments[0], name, parameters.contains("unsigned"));
  if (Value *moved = moveBits(builder, name, type, arguments))
    return moved;
  if (name == "nan")
    return ConstantFP::getQNaN(type);
  if (name == "nextafter" && arguments.size() == 2)
    return nextHalf(builder, arguments[0], arguments[1]);
  if (name == "fma" && arguments.size() == 3)
    return fusedMultiplyAdd(builder, arguments);
  if (name == "isnormal")
    return builder.CreateIntCast(builder.createIsFPClass(arguments[0], fcNormal), type,
                                 type->isVectorTy());
  return computeInFloat(builder, builtin, arguments, name.starts_with("convert_"));
}

std::string withFloats(StringRef symbol) {
  // No builtin has a capital letter in its name.
  SmallVector<StringRef> pieces;
  symbol.split(pieces, "Dh");
  return join(pieces, "f");
}

} // namespace kloupe::compile
