// Most pure builtins stay calls into the library. Here are the exceptions: those with a second
// result, those that only move bits (so that unset bits move exactly too), half, which libclc
// lacks, and those that the host does better.
#include "front/opencl/builtins.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr StringLiteral mangledHalf = "Dh";

Type *bitsOf(Type *type) {
  return type->getWithNewType(IntegerType::get(type->getContext(), type->getScalarSizeInBits()));
}

std::string replaced(std::string text, StringRef part, StringRef with) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + with.size()))
    text.replace(at, part.size(), with);
  return text;
}

std::string mangle(StringRef name, StringRef parameters) {
  return ("_Z" + Twine(name.size()) + name + parameters).str();
}

/// Computes in float what was asked in half. Other types pass unchanged.
class Widening {
public:
  explicit Widening(BuiltinCall &call) : builtin(call), builder(call.builder) {}

  Type *wide(Type *type) const {
    return type->getScalarType()->isHalfTy() ? type->getWithNewType(builder.getFloatTy()) : type;
  }
  Value *widen(Value *value) { return builder.CreateFPCast(value, wide(value->getType())); }
  SmallVector<Value *> arguments(unsigned count) {
    SmallVector<Value *> values;
    for (unsigned index = 0; index < count; ++index)
      values.push_back(widen(builtin.argument(index)));
    return values;
  }
  std::string parameters() const { return replaced(builtin.parameters.str(), mangledHalf, "f"); }

private:
  BuiltinCall &builtin;
  Builder &builder;
};

/// The C library's forms of these are faster than the corrected ones of libclc.
bool isBetterOnHost(StringRef name) {
  return is_contained({"erfc", "exp2", "fmod", "lgamma", "log1p", "remainder", "tgamma"}, name);
}

/// Calls the C library's function for each lane of the first `count` arguments.
Value *computeOnHost(BuiltinCall &builtin, StringRef name, unsigned count) {
  Builder &builder = builtin.builder;
  const SmallVector<Value *> arguments = Widening(builtin).arguments(count);
  Type *type = arguments.front()->getType();
  const std::string symbol = name.str() + (type->getScalarType()->isFloatTy() ? "f" : "");
  Value *result =
      type->isVectorTy() ? Constant::getNullValue(type) : builtin.callPure(symbol, type, arguments);
  for (unsigned lane = 0; type->isVectorTy() && lane < lanesOf(type); ++lane) {
    SmallVector<Value *> scalars;
    for (Value *argument : arguments)
      scalars.push_back(builder.CreateExtractElement(argument, lane));
    result = builder.CreateInsertElement(
        result, builtin.callPure(symbol, type->getScalarType(), scalars), lane);
  }
  return builder.CreateFPCast(result, builtin.resultType());
}

Value *scale(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  Value *value = Widening(builtin).widen(builtin.argument(0));
  Value *exponent = builtin.argument(1);
  if (value->getType()->isVectorTy() && !exponent->getType()->isVectorTy())
    exponent = builder.CreateVectorSplat(lanesOf(value->getType()), exponent);
  return builder.CreateFPCast(builder.CreateLdexp(value, exponent), builtin.resultType());
}

Value *isInfinite(BuiltinCall &builtin) {
  Type *type = builtin.resultType();
  return builtin.builder.CreateIntCast(builtin.builder.createIsFPClass(builtin.argument(0), fcInf),
                                       type, /*isSigned=*/type->isVectorTy());
}

/// Defines a pure function that calls `symbol` with a variable of its own as the last argument, and
/// returns either the result or that variable.
std::string defineHelper(Module &module, const std::string &symbol, FunctionType *pure, Type *first,
                         Type *second, bool wantsSecond) {
  const std::string name = helperPrefix.str() + (wantsSecond ? "second." : "first.") + symbol;
  if (module.getFunction(name))
    return name;
  Function *helper =
      Function::Create(FunctionType::get(wantsSecond ? second : first, pure->params(), false),
                       GlobalValue::ExternalLinkage, name, module);
  Builder builder(BasicBlock::Create(module.getContext(), "", helper));
  SmallVector<Value *> arguments(make_pointer_range(helper->args()));
  SmallVector<Type *> types(pure->params());
  arguments.push_back(builder.CreateAlloca(second));
  types.push_back(builder.getPtrTy());
  Value *result = builder.CreateCall(
      module.getOrInsertFunction(symbol, FunctionType::get(first, types, false)), arguments);
  builder.CreateRet(wantsSecond ? builder.CreateLoad(second, arguments.back()) : result);
  return name;
}

bool lowerTwoResults(BuiltinCall &builtin) {
  const bool secondIsInt = is_contained({"frexp", "lgamma_r", "remquo"}, builtin.name);
  if (!secondIsInt && !is_contained({"fract", "modf", "sincos"}, builtin.name))
    return false;
  Builder &builder = builtin.builder;
  Widening widening(builtin);
  const unsigned last = builtin.argumentCount() - 1;
  const SmallVector<Value *> arguments = widening.arguments(last);
  Type *type = builtin.resultType();
  Type *first = widening.wide(type);
  Type *second = secondIsInt ? type->getWithNewType(builder.getInt32Ty()) : first;
  const std::string symbol =
      mangle(builtin.name, replaced(replaced(widening.parameters(), "U3AS1", ""), "U3AS3", ""));
  FunctionType *pure = FunctionType::get(first, SmallVector<Type *>(last, first), false);
  const auto part = [&](bool wantsSecond) {
    return builtin.callPure(
        defineHelper(builtin.build.module, symbol, pure, first, second, wantsSecond),
        wantsSecond ? second : first, arguments);
  };
  builtin.named(builder.CreateStore(
      secondIsInt ? part(true) : builder.CreateFPCast(part(true), type), builtin.argument(last)));
  Value *result = builder.CreateFPCast(part(false), type);
  if (builtin.name != "fract" || first == type)
    return builtin.finish(result);
  // Rounding to half must not reach one.
  Value *belowOne = ConstantFP::get(type, 0x1.ffcp-1);
  return builtin.finish(
      builder.CreateSelect(builder.CreateFCmpOGT(result, belowOne), belowOne, result));
}

Value *shuffle(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  Value *source = builtin.argument(0);
  Value *mask = builtin.argument(builtin.argumentCount() - 1);
  if (builtin.name == "shuffle2")
    source = builder.CreateShuffleVector(source, builtin.argument(1),
                                         to_vector(seq<int>(0, 2 * lanesOf(source->getType()))));
  Value *result = Constant::getNullValue(builtin.resultType());
  for (unsigned lane = 0; lane < lanesOf(mask->getType()); ++lane) {
    Value *index =
        builder.CreateAnd(builder.CreateExtractElement(mask, lane), lanesOf(source->getType()) - 1);
    result = builder.CreateInsertElement(result, builder.CreateExtractElement(source, index), lane);
  }
  return result;
}

Value *moveBits(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  Type *type = builtin.resultType();
  if (builtin.name == "shuffle" || builtin.name == "shuffle2")
    return shuffle(builtin);
  if (builtin.name == "select") {
    Value *choice = builtin.argument(2);
    return builder.CreateSelect(type->isVectorTy() ? builder.CreateIsNeg(choice)
                                                   : builder.CreateIsNotNull(choice),
                                builtin.argument(1), builtin.argument(0));
  }
  if (builtin.name != "bitselect")
    return nullptr;
  const auto bits = [&](unsigned index) {
    return builder.CreateBitCast(builtin.argument(index), bitsOf(type));
  };
  Value *kept = builder.CreateAnd(bits(0), builder.CreateNot(bits(2)));
  return builder.CreateBitCast(builder.CreateOr(kept, builder.CreateAnd(bits(1), bits(2))), type);
}

/// The neighbour of each half: away from zero where `outwards` holds, and otherwise towards it.
Value *neighbour(Builder &builder, Value *half, Value *outwards) {
  Type *bits = bitsOf(half->getType());
  Value *step =
      builder.CreateSelect(outwards, ConstantInt::get(bits, 1), Constant::getAllOnesValue(bits));
  return builder.CreateBitCast(builder.CreateAdd(builder.CreateBitCast(half, bits), step),
                               half->getType());
}

Value *hasSign(Builder &builder, Value *value) {
  return builder.CreateIsNeg(builder.CreateBitCast(value, bitsOf(value->getType())));
}

Value *nextHalf(Builder &builder, Value *from, Value *to) {
  Value *isZero = builder.CreateFCmpOEQ(from, Constant::getNullValue(from->getType()));
  Value *start = builder.CreateSelect(
      isZero, builder.CreateBinaryIntrinsic(Intrinsic::copysign, from, to), from);
  Value *next = neighbour(
      builder, start, builder.CreateXor(builder.CreateFCmpOLT(from, to), hasSign(builder, start)));
  return builder.CreateSelect(builder.CreateFCmpUNO(from, to), builder.CreateFAdd(from, to),
                              builder.CreateSelect(builder.CreateFCmpOEQ(from, to), to, next));
}

Value *computeHalf(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  Type *type = builtin.resultType();
  Value *first = builtin.argument(0);
  if (builtin.name.starts_with("convert_half")) {
    // Every integer that a float cannot hold exactly is far beyond the range of half.
    Type *floats = type->getWithNewType(builder.getFloatTy());
    if (first->getType()->isIntOrIntVectorTy())
      first = builtin.isUnsigned() ? builder.CreateUIToFP(first, floats)
                                   : builder.CreateSIToFP(first, floats);
    return first->getType() == type ? first : roundToHalf(builder, first, builtin.name);
  }
  if (builtin.name == "nan")
    return ConstantFP::getQNaN(type);
  if (builtin.name == "nextafter")
    return nextHalf(builder, first, builtin.argument(1));
  if (builtin.name == "fma") { // In float, the sum would be rounded twice.
    const auto wide = [&](unsigned index) {
      return builder.CreateFPExt(builtin.argument(index),
                                 type->getWithNewType(builder.getDoubleTy()));
    };
    return builder.CreateFPTrunc(builder.CreateFAdd(builder.CreateFMul(wide(0), wide(1)), wide(2)),
                                 type);
  }
  if (builtin.name == "isnormal")
    return builder.CreateIntCast(builder.createIsFPClass(first, fcNormal), type,
                                 type->isVectorTy());

  Widening widening(builtin);
  // Comparisons of half vectors give shorts, and those of float vectors ints.
  const bool compares = !builtin.name.starts_with("convert_") && type->isIntOrIntVectorTy(16);
  Type *wide = compares ? type->getWithNewBitWidth(32) : widening.wide(type);
  Value *result = builtin.callPure(mangle(builtin.name, widening.parameters()), wide,
                                   widening.arguments(builtin.argumentCount()));
  return compares ? builder.CreateTrunc(result, type) : builder.CreateFPCast(result, type);
}

} // namespace

Value *roundToHalf(Builder &builder, Value *value, StringRef name) {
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

bool lowerMath(BuiltinCall &builtin) {
  if (builtin.argumentCount() == 0)
    return false;
  if (lowerTwoResults(builtin))
    return true;
  if (isBetterOnHost(builtin.name))
    return builtin.finish(computeOnHost(builtin, builtin.name, builtin.argumentCount()));
  if (builtin.name == "ldexp")
    return builtin.finish(scale(builtin));
  if (builtin.name == "isinf")
    return builtin.finish(isInfinite(builtin));
  if (Value *moved = moveBits(builtin))
    return builtin.finish(moved);
  if (builtin.parameters.contains(mangledHalf) || builtin.resultType()->getScalarType()->isHalfTy())
    return builtin.finish(computeHalf(builtin));
  return false;
}

} // namespace kloupe::engine
