#include "front/opencl/builtins.h"

#include "front/opencl/narrow_pointers.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

void refuseByName(const BuiltinCall &builtin) {
  const StringRef name = builtin.name;
  if (name.contains("_pipe") || name == "is_valid_reserve_id")
    builtin.build.refuse(builtin.call, "pipes");
  if (name.starts_with("__enqueue_kernel") || name.starts_with("__get_kernel_") ||
      name.starts_with("ndrange_") || name.ends_with("_event") || name.contains("_event_") ||
      name == "get_default_queue" || name == "enqueue_marker")
    builtin.build.refuse(builtin.call, "device-side enqueue");
}

bool lowerAddressSpaceFunction(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  const bool isCast = builtin.name == "__to_global" || builtin.name == "__to_local" ||
                      builtin.name == "__to_private";
  if (!isCast && builtin.name != "get_fence")
    return false;
  Value *space =
      builtin.service({.operation = Operation::SpaceOf}, builder.getInt8Ty(), builtin.argument(0));
  const auto isIn = [&](Space wanted) {
    return builder.CreateICmpEQ(space, builder.getInt8(static_cast<uint8_t>(wanted)));
  };
  if (!isCast)
    return builtin.finish(builder.CreateSelect(isIn(Space::Local), builder.getInt32(fence::local),
                                               builder.getInt32(fence::global)));
  Type *type = builtin.resultType();
  return builtin.finish(builder.CreateSelect(isIn(spaceOf(type->getPointerAddressSpace())),
                                             builder.CreateAddrSpaceCast(builtin.argument(0), type),
                                             Constant::getNullValue(type)));
}

bool lowerPrint(BuiltinCall &builtin) {
  if (builtin.name != "printf")
    return false;
  if (!builtin.argument(0)->getType()->isPointerTy())
    builtin.refuseThisForm();
  builtin.build.info.prints = true;
  IntegerType *address = sizeTypeOf(builtin.build.module);
  SmallVector<Value *> operands(builtin.call.args());
  for (Value *&operand : drop_begin(operands))
    if (operand->getType()->isPointerTy() && hasNarrowPointers(builtin.build.module))
      operand = builtin.builder.CreatePtrToInt(operand, address);
  return builtin.finish(
      builtin.service({.operation = Operation::Print, .size = address->getBitWidth() / 8},
                      builtin.resultType(), operands));
}

void lowerIntrinsic(Build &build, IntrinsicInst &call) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
    call.replaceAllUsesWith(call.getArgOperand(0));
    [[fallthrough]];
  case Intrinsic::assume:
  case Intrinsic::prefetch:
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
    call.eraseFromParent();
    return;
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
  case Intrinsic::abs:
    call.setArgOperand(1, ConstantInt::getFalse(call.getContext()));
    return;
  default:
    const Function &callee = *call.getCalledFunction();
    if (callee.isTargetIntrinsic() || !(callee.doesNotAccessMemory() || isa<MemIntrinsic>(call)))
      build.refuse(call, "the compiler's builtin " + callee.getName().str());
  }
}

void lowerCall(BuiltinCall &builtin, ImageForms images) {
  if (lowerWorkItemFunction(builtin) || lowerGroupFunction(builtin) ||
      lowerSubGroupFunction(builtin) || lowerAtomic(builtin) || lowerVectorAccess(builtin) ||
      lowerImageFunction(builtin, images) || lowerPrint(builtin) ||
      lowerAddressSpaceFunction(builtin))
    return;
  refuseByName(builtin);
  if (builtin.parameters.empty())
    throw BuildFailure(fmt::format("kernel {} calls `{}`, which is declared but never defined",
                                   builtin.build.info.name, builtin.name.str()));
  if (lowerMath(builtin))
    return;
  if (any_of(builtin.call.args(), [](const Use &use) { return use->getType()->isPointerTy(); }))
    builtin.refuseThisForm();
}

} // namespace

BuiltinCall::BuiltinCall(Build &state, CallInst &instruction)
    : build(state), call(instruction), builder(&instruction),
      name(instruction.getCalledOperand()->getName()) {
  StringRef rest = name;
  size_t length = 0;
  if (rest.consume_front("_Z") && !rest.consumeInteger(10, length)) {
    name = rest.take_front(length);
    parameters = rest.substr(length);
  }
}

Value *BuiltinCall::argument(unsigned index) const {
  if (index >= argumentCount())
    refuseThisForm();
  return call.getArgOperand(index);
}

void BuiltinCall::refuseThisForm() const {
  build.refuse(call, "the function " + demangle(call.getCalledOperand()->getName()));
}

Scope BuiltinCall::scopeAt(unsigned index, Scope ifAbsent) const {
  if (index >= argumentCount())
    return ifAbsent;
  // In the order of Clang's memory_scope.
  constexpr Scope scopes[] = {Scope::Item, Scope::Group, Scope::Device, Scope::Device,
                              Scope::SubGroup};
  const auto *scope = dyn_cast<ConstantInt>(argument(index));
  return scope && scope->getZExtValue() < std::size(scopes) ? scopes[scope->getZExtValue()]
                                                            : Scope::Device;
}

bool BuiltinCall::isUnsigned() const {
  const std::string text = demangle(call.getCalledOperand()->getName());
  return StringRef(text).split(',').first.contains("unsigned");
}

Value *BuiltinCall::service(Site site, Type *result, ArrayRef<Value *> operands) {
  site.builtin = name;
  return build.createService(builder, std::move(site), result, operands);
}

Value *BuiltinCall::callPure(const Twine &symbol, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Type *> types;
  for (Value *value : arguments)
    types.push_back(value->getType());
  return builder.CreateCall(
      build.module.getOrInsertFunction(symbol.str(), FunctionType::get(result, types, false)),
      arguments);
}

bool BuiltinCall::finish(Value *result) {
  if (!call.getType()->isVoidTy())
    call.replaceAllUsesWith(result);
  call.eraseFromParent();
  return true;
}

void lowerBuiltins(Build &build, ImageForms images) {
  for (Instruction *instruction : instructionsOf(*build.item)) {
    auto *call = dyn_cast<CallInst>(instruction);
    if (!call || markerOf(call) || build.hooks.contains(call->getCalledOperand()))
      continue;
    if (auto *intrinsic = dyn_cast<IntrinsicInst>(call)) {
      lowerIntrinsic(build, *intrinsic);
    } else {
      BuiltinCall builtin(build, *call);
      lowerCall(builtin, images);
    }
  }
}

} // namespace kloupe::engine
