// What the host needs to know of Clang's module: the kernels' signatures and the first values of
// the program's variables.
#include "front/opencl/passes.h"
#include "kernel/limits.h"
#include "support/symbol_marks.h"

#include <llvm/IR/Operator.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

std::string textOf(const Function &kernel, StringRef list, unsigned index) {
  return cast<MDString>(kernel.getMetadata(list)->getOperand(index))->getString().str();
}

uint64_t numberOf(const MDNode &list, unsigned index) {
  return mdconst::extract<ConstantInt>(list.getOperand(index))->getZExtValue();
}

Parameter readParameter(const Function &kernel, const Argument &argument) {
  const unsigned index = argument.getArgNo();
  Parameter parameter{.name = textOf(kernel, "kernel_arg_name", index),
                      .baseType = textOf(kernel, "kernel_arg_base_type", index)};
  const std::string qualifiers = textOf(kernel, "kernel_arg_type_qual", index);
  std::string type = textOf(kernel, "kernel_arg_type", index) + " ";
  if (qualifiers.find("pipe") != std::string::npos) {
    parameter.kind = Parameter::Kind::Pipe;
    type = "pipe " + type;
  } else if (parameter.baseType.ends_with('*')) {
    parameter.kind = Parameter::Kind::Pointer;
    parameter.space = spaceOf(argument.getType()->getPointerAddressSpace());
    parameter.baseType.pop_back();
    const bool isConst =
        qualifiers.find("const") != std::string::npos && parameter.space != Space::Constant;
    type = fmt::format("{} {}{} *", nameOf(parameter.space), isConst ? "const " : "",
                       type.substr(0, type.rfind('*')));
  } else if (const std::string access = textOf(kernel, "kernel_arg_access_qual", index);
             access != "none") {
    parameter.kind = Parameter::Kind::Image;
    parameter.space = Space::Global;
    type = access + " " + type;
  } else if (parameter.baseType == "sampler_t") {
    parameter.kind = Parameter::Kind::Sampler;
  } else if (parameter.baseType == "queue_t") {
    parameter.kind = Parameter::Kind::Queue;
  } else {
    Type *value = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    parameter.size = kernel.getDataLayout().getTypeAllocSize(value);
  }
  parameter.declaration = type + parameter.name;

  // Clang spells a vector as "float __attribute__((ext_vector_type(4)))".
  const auto [scalar, lanes] =
      StringRef(parameter.baseType).split(" __attribute__((ext_vector_type(");
  parameter.baseType = (scalar + lanes.split(')').first).str();
  if (const auto element = launch::parseElementType(parameter.baseType))
    parameter.element = element->scalar;
  return parameter;
}

/// A number, or an offset from the variable that it gives to `target`.
uint64_t evaluateAddress(const Constant &value, const DataLayout &layout,
                         std::optional<uint64_t> &target) {
  if (const auto *number = dyn_cast<ConstantInt>(&value))
    return number->getZExtValue();
  if (const auto *global = dyn_cast<GlobalVariable>(&value)) {
    target = tagOf(*global, tag::object);
    return 0;
  }
  APInt offset(layout.getIndexSizeInBits(0), 0);
  const auto *step = dyn_cast<GEPOperator>(&value);
  const auto *expression = dyn_cast<ConstantExpr>(&value);
  if ((step && step->accumulateConstantOffset(layout, offset)) ||
      (expression && expression->isCast()))
    return evaluateAddress(*expression->getOperand(0), layout, target) + offset.getSExtValue();
  if (value.isNullValue() || isa<Function>(value))
    return 0;
  throw Unsupported("the engine does not support arithmetic on addresses in an initializer");
}

void storeConstant(const Constant &value, const DataLayout &layout, ProgramVariable &variable,
                   uint64_t offset) {
  uint8_t *bytes = variable.bytes.data() + offset;
  Type *type = value.getType();
  if (value.isNullValue() || isa<UndefValue>(value))
    return;
  if (const auto *data = dyn_cast<ConstantDataSequential>(&value)) {
    copy(data->getRawDataValues(), bytes);
  } else if (type->isAggregateType() || type->isVectorTy()) {
    auto *record = dyn_cast<StructType>(type);
    for (unsigned index = 0; const Constant *part = value.getAggregateElement(index); ++index)
      storeConstant(*part, layout, variable,
                    offset + (record ? layout.getStructLayout(record)->getElementOffset(index)
                                     : index * layout.getTypeAllocSize(part->getType())));
  } else {
    const auto *real = dyn_cast<ConstantFP>(&value);
    const auto *integer = dyn_cast<ConstantInt>(&value);
    std::optional<uint64_t> target;
    const APInt bits = real      ? real->getValue().bitcastToAPInt()
                       : integer ? integer->getValue()
                                 : APInt(64, evaluateAddress(value, layout, target));
    const uint32_t size = layout.getTypeStoreSize(type);
    if (target)
      variable.pointers.push_back(
          {offset, static_cast<uint32_t>(*target - 1), bits.getSExtValue(), size});
    std::memcpy(bytes, bits.getRawData(), size);
  }
}

} // namespace

std::vector<Signature> readSignatures(const Module &module) {
  std::vector<Signature> signatures;
  for (const Function &kernel : module) {
    // The kernels that Clang makes of enqueued blocks have no such body.
    const Function *body = module.getFunction((kernelBodyPrefix + kernel.getName()).str());
    if (!body || body->isDeclaration())
      continue;
    Signature signature{kernel.getName().str()};
    for (const Argument &argument : kernel.args())
      signature.parameters.push_back(readParameter(kernel, argument));
    if (const MDNode *size = kernel.getMetadata("reqd_work_group_size"))
      signature.requiredLocalSize = {numberOf(*size, 0), numberOf(*size, 1), numberOf(*size, 2)};
    signature.uniformGroups = kernel.getFnAttribute("uniform-work-group-size").getValueAsBool();
    signatures.push_back(std::move(signature));
  }
  return signatures;
}

std::vector<ProgramVariable> readVariables(Module &module) {
  const DataLayout &layout = module.getDataLayout();
  const auto isLocal = [](const GlobalVariable &global) {
    return spaceOf(global.getAddressSpace()) == Space::Local;
  };
  const auto sizeOf = [&](const GlobalVariable &global) -> uint64_t {
    return layout.getTypeAllocSize(global.getValueType());
  };
  for (const auto [index, global] : enumerate(module.globals()))
    setTag(global, tag::object, index + 1);

  uint64_t room = limits::variableBytes;
  for (const GlobalVariable &global : module.globals()) {
    if (isLocal(global))
      continue;
    if (global.isDeclaration())
      throw BuildFailure(
          fmt::format("the variable `{}` is declared but never defined", global.getName().str()));
    if (sizeOf(global) > room)
      throw Unsupported(
          fmt::format("the engine does not support more than {} MiB of program-scope variables",
                      limits::variableBytes >> 20));
    room -= sizeOf(global);
  }
  std::vector<ProgramVariable> variables;
  for (const GlobalVariable &global : module.globals()) {
    ProgramVariable &variable = variables.emplace_back(
        ProgramVariable{global.getName().str(), spaceOf(global.getAddressSpace()), sizeOf(global)});
    if (isLocal(global) || global.getInitializer()->isNullValue())
      continue;
    variable.bytes.resize(variable.size);
    storeConstant(*global.getInitializer(), layout, variable, 0);
  }
  return variables;
}

} // namespace kloupe::engine
