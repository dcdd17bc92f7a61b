// Math, conversions and the other pure builtins come from libclc, which is read lazily, and
// from the files of compile/builtins that correct and extend it.
#include "compile/libclc.h"
#include "front/opencl/builtins.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Linker/Linker.h>

#include <cmath>
#include <numbers>

namespace kloupe::embedded {
extern const std::string_view pureBuiltins;
}

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr std::string_view libraryName = "nvptx64--nvidiacl";
/// Larger functions stay calls: their own work outweighs a call, and copies cost compile time.
constexpr unsigned inlineLimit = 64;

bool isMissingBuiltin(const Function &function) {
  return function.isDeclaration() && !function.use_empty() && function.getName().starts_with("_Z");
}

/// The NVIDIA build of libclc leaves a few functions to CUDA's own library.
void defineVendorFunction(Function &function) {
  const StringRef name = function.getName().substr(StringRef("__nv_").size());
  Builder builder(BasicBlock::Create(function.getContext(), "", &function));
  Value *x = function.getArg(0);
  Value *result = nullptr;
  if (name.starts_with("isinf")) {
    result = builder.CreateZExt(builder.createIsFPClass(x, fcInf), function.getReturnType());
  } else if (name.starts_with("log")) {
    result = builder.CreateUnaryIntrinsic(Intrinsic::log, x);
  } else if (name.starts_with("sinpi")) {
    Type *wide = builder.getDoubleTy();
    const FunctionCallee host =
        function.getParent()->getOrInsertFunction("kloupe.sinpi", wide, wide);
    result =
        builder.CreateFPCast(builder.CreateCall(host, builder.CreateFPCast(x, wide)), x->getType());
  } else {
    result = builder.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
    if (name.starts_with("rsqrt"))
      result = builder.CreateFDiv(ConstantFP::get(x->getType(), 1), result);
  }
  builder.CreateRet(result);
}

/// libclc may index a table with a number made from NaN and then discard the value, which is
/// harmless on a GPU and a crash here.
void keepWithinTables(Function &function) {
  const DataLayout &layout = function.getDataLayout();
  for (Instruction *instruction : instructionsOf(function)) {
    auto *load = dyn_cast<LoadInst>(instruction);
    if (!load || isa<Constant>(load->getPointerOperand()))
      continue;
    auto *table = dyn_cast<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()));
    if (!table)
      continue;
    Builder builder(load);
    Value *offset = builder.CreateFreeze(
        builder.CreatePtrDiff(builder.getInt8Ty(), load->getPointerOperand(), table));
    const uint64_t last =
        layout.getTypeAllocSize(table->getValueType()) - layout.getTypeStoreSize(load->getType());
    Value *inside = builder.CreateBinaryIntrinsic(Intrinsic::umin, offset, builder.getInt64(last));
    load->setOperand(0, builder.CreatePtrAdd(table, inside));
    load->setAlignment(Align(1));
  }
}

/// The one instruction that a builtin is, if it is so simple.
Intrinsic::ID intrinsicFor(StringRef name, const Type *type, bool isUnsigned) {
  if (type->isIntOrIntVectorTy())
    return StringSwitch<Intrinsic::ID>(name)
        .Case("min", isUnsigned ? Intrinsic::umin : Intrinsic::smin)
        .Case("max", isUnsigned ? Intrinsic::umax : Intrinsic::smax)
        .Case("popcount", Intrinsic::ctpop)
        .Default(Intrinsic::not_intrinsic);
  return StringSwitch<Intrinsic::ID>(name)
      .Cases({"sqrt", "native_sqrt"}, Intrinsic::sqrt)
      .Case("fabs", Intrinsic::fabs)
      .Case("floor", Intrinsic::floor)
      .Case("ceil", Intrinsic::ceil)
      .Case("trunc", Intrinsic::trunc)
      .Case("rint", Intrinsic::rint)
      .Case("copysign", Intrinsic::copysign)
      .Case("fmin", Intrinsic::minimumnum)
      .Case("fmax", Intrinsic::maximumnum)
      .Default(Intrinsic::not_intrinsic);
}

/// Opening libclc takes longer than compiling a small kernel, and many need no more than these.
void defineIfSimple(Function &function) {
  const std::string signature = demangle(function.getName());
  const auto [name, parameters] = StringRef(signature).split('(');
  Type *type = function.getReturnType();
  const Intrinsic::ID intrinsic = intrinsicFor(name, type, parameters.contains("unsigned"));
  if (intrinsic == Intrinsic::not_intrinsic ||
      Intrinsic::getType(function.getContext(), intrinsic, type) != function.getFunctionType())
    return;
  Builder builder(BasicBlock::Create(function.getContext(), "", &function));
  builder.CreateRet(builder.CreateIntrinsic(
      type, intrinsic, SmallVector<Value *>(make_pointer_range(function.args()))));
}

void linkOwnBuiltins(Module &module) {
  std::unique_ptr<Module> library =
      cantFail(getLazyBitcodeModule({embedded::pureBuiltins, "builtins"}, module.getContext()));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (NamedMDNode *flags = library->getModuleFlagsMetadata())
    flags->clearOperands();
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    fail("cannot link kloupe's own builtins");
}

/// The argument is reduced exactly, and the rest is done with bits to spare.
double sinPi(double x) {
  double turn = std::remainder(x, 2.0);
  if (std::abs(turn) > 0.5)
    turn = std::copysign(1.0, turn) - turn;
  if (turn == 0)
    return std::copysign(0.0, x);
  return static_cast<double>(std::sin(turn * std::numbers::pi_v<long double>));
}

} // namespace

std::string libraryPath() { return compile::libclcPath(libraryName); }

Symbols librarySymbols() { return {{"kloupe.sinpi", reinterpret_cast<void *>(&sinPi)}}; }

void linkLibrary(Module &module) {
  for (Function &function : module)
    if (isMissingBuiltin(function))
      defineIfSimple(function);
  if (any_of(module, isMissingBuiltin))
    linkOwnBuiltins(module);
  if (any_of(module, isMissingBuiltin))
    compile::linkLibclc(module, libraryName);
  for (Function &function : module) {
    if (isMissingBuiltin(function))
      throw Unsupported(
          fmt::format("the engine does not have the function {}", demangle(function.getName())));
    if (function.isDeclaration() && function.getName().starts_with("__nv_"))
      defineVendorFunction(function);
    if (function.isDeclaration() || function.getName() == "kloupe.item")
      continue;
    keepWithinTables(function);
    function.setLinkage(GlobalValue::InternalLinkage);
    function.removeFnAttr("target-features");
    function.removeFnAttr("frame-pointer");
    function.removeFnAttr(Attribute::Convergent);
    if (function.getInstructionCount() <= inlineLimit &&
        !function.hasFnAttribute(Attribute::NoInline))
      function.addFnAttr(Attribute::AlwaysInline);
  }
  for (GlobalVariable &table : module.globals())
    if (!table.isDeclaration())
      table.setLinkage(GlobalValue::InternalLinkage);
}

} // namespace kloupe::engine
