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

/// With libclc's order of operations.
Value *dotProduct(Builder &builder, Value *first, Value *second) {
  const auto pair = [&](uint64_t lane) {
    return std::array{builder.CreateExtractElement(first, lane),
                      builder.CreateExtractElement(second, lane)};
  };
  Value *sum = builder.CreateFMul(pair(1)[0], pair(1)[1]);
  for (unsigned lane = 0; lane < lanesOf(first->getType()); ++lane)
    if (const auto [left, right] = pair(lane); lane != 1)
      sum = builder.CreateIntrinsic(sum->getType(), Intrinsic::fmuladd, {left, right, sum});
  return sum;
}

/// Opening libclc takes longer than compiling a small kernel, and many need no more than these.
void defineIfSimple(Function &function) {
  const std::string signature = demangle(function.getName());
  const auto [name, parameters] = StringRef(signature).split('(');
  const SmallVector<Value *> given(make_pointer_range(function.args()));
  Type *type = function.getReturnType();
  const auto takes = [&](size_t count, const Type *each) {
    return given.size() == count &&
           all_of(given, [&](const Value *value) { return value->getType() == each; });
  };
  const auto simple = [&](StringRef builtin) {
    return intrinsicFor(builtin, type, parameters.contains("unsigned"));
  };
  const bool isReal = type->getScalarType()->isFloatTy() || type->getScalarType()->isDoubleTy();
  Builder builder(function.getContext());
  const auto define = [&](function_ref<Value *()> result) {
    builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "", &function));
    builder.CreateRet(result());
  };
  if (const Intrinsic::ID intrinsic = simple(name); intrinsic != Intrinsic::not_intrinsic) {
    if (Intrinsic::getType(function.getContext(), intrinsic, type) == function.getFunctionType())
      define([&] { return builder.CreateIntrinsic(type, intrinsic, given); });
  } else if (name == "clamp" && type->isIntOrIntVectorTy() && takes(3, type)) {
    define([&] {
      Value *raised = builder.CreateBinaryIntrinsic(simple("max"), given[0], given[1]);
      return builder.CreateBinaryIntrinsic(simple("min"), raised, given[2]);
    });
  } else if (name == "mad" && isReal && takes(3, type)) {
    define([&] { return builder.CreateIntrinsic(type, Intrinsic::fmuladd, given); });
  } else if (name == "rsqrt" && isReal && takes(1, type)) {
    define([&] {
      return builder.CreateFDiv(ConstantFP::get(type, 1),
                                builder.CreateUnaryIntrinsic(Intrinsic::sqrt, given[0]));
    });
  } else if (name == "dot" && isReal && any_of(seq(2U, 5U), [&](unsigned lanes) {
               return takes(2, FixedVectorType::get(type->getScalarType(), lanes));
             })) {
    define([&] { return dotProduct(builder, given[0], given[1]); });
  }
}

/// libclc leaves these to the host's library, which a row would call lane by lane.
void defineIfNative(Function &function) {
  for (const auto &[native, exact] :
       {std::pair("_Z10native_exp", "_Z3exp"), {"_Z11native_exp2", "_Z4exp2"}}) {
    if (!function.getName().starts_with(native))
      continue;
    Builder builder(BasicBlock::Create(function.getContext(), "", &function));
    const FunctionCallee callee = function.getParent()->getOrInsertFunction(
        (exact + function.getName().substr(std::strlen(native))).str(), function.getFunctionType());
    builder.CreateRet(builder.CreateCall(callee, function.getArg(0)));
  }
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
  for (Function &function : module) {
    if (isMissingBuiltin(function))
      defineIfSimple(function);
    if (isMissingBuiltin(function))
      defineIfNative(function);
  }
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
