// Most pure builtins stay calls into the library. Here are the exceptions: those with a second
// result, those that only move bits (so that unset bits move exactly too), half, which libclc
// lacks, and those that the host does better.
#include "compile/bit_moves.h"
#include "compile/halves.h"
#include "front/opencl/builtins.h"
#include "jit/lower/complaints.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

std::string replaced(std::string text, StringRef part, StringRef with) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + with.size()))
    text.replace(at, part.size(), with);
  return text;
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
  const std::string symbol = replaced(
      replaced(compile::withFloats(builtin.call.getCalledOperand()->getName()), "U3AS1", ""),
      "U3AS3", "");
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

/// The result is the hardware's business if a factor has more than 24 bits.
void checkFactors(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  const bool isUnsigned = builtin.isUnsigned();
  Type *type = builtin.resultType();
  const auto isTooWide = [&](Value *factor) {
    if (!isUnsigned)
      factor = builder.CreateAdd(factor, ConstantInt::get(type, 1 << 23));
    return builder.CreateICmpUGE(factor, ConstantInt::get(type, 1 << 24));
  };
  Value *left = builtin.argument(0);
  Value *right = builtin.argument(1);
  complainIf(builtin.build, builder, builder.CreateOr(isTooWide(left), isTooWide(right)),
             findings::FindingKind::InvalidArgument, {left, right},
             [isUnsigned, name = builtin.name.str()](findings::Finding &finding,
                                                     const Operands &values, unsigned lane) {
               const auto factor = [&](size_t index) {
                 const uint64_t bits = values.bits(index, lane);
                 return isUnsigned ? static_cast<int64_t>(bits) : SignExtend64<32>(bits);
               };
               finding.message = fmt::format("`{}` multiplies {} by {}, but takes only 24 bits",
                                             name, factor(0), factor(1));
               finding.hints = {"some devices drop the higher bits and others do not; use `*`"};
             });
}

} // namespace

bool lowerMath(BuiltinCall &builtin) {
  if (builtin.argumentCount() == 0)
    return false;
  if (builtin.build.variant.domains && (builtin.name == "mul24" || builtin.name == "mad24") &&
      builtin.resultType()->isIntOrIntVectorTy(32))
    checkFactors(builtin);
  if (lowerTwoResults(builtin))
    return true;
  if (isBetterOnHost(builtin.name))
    return builtin.finish(computeOnHost(builtin, builtin.name, builtin.argumentCount()));
  if (builtin.name == "ldexp")
    return builtin.finish(scale(builtin));
  if (builtin.name == "isinf")
    return builtin.finish(isInfinite(builtin));
  if (Value *moved = compile::moveBits(builtin.builder, builtin.name, builtin.resultType(),
                                       SmallVector<Value *>(builtin.call.args())))
    return builtin.finish(moved);
  if (Function &callee = *builtin.call.getCalledFunction(); compile::isHalfFunction(callee))
    return builtin.finish(
        compile::computeHalf(builtin.builder, callee, SmallVector<Value *>(builtin.call.args())));
  return false;
}

} // namespace kloupe::engine
