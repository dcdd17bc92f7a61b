// A short list of passes rather than -O2: compile time is most of a cold run.
#include "jit/codegen/codegen.h"
#include "jit/codegen/host.h"
#include "jit/rows/rows.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

// LCSSA comes last, so that a value made in an inner loop is spilled after that loop, not in it.
constexpr const char *quickPasses = "sroa,early-cse,simplifycfg,adce,lcssa";
constexpr const char *fullPasses =
    "sroa,early-cse,sccp,adce,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full),sroa,early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce,lcssa";
constexpr const char *rowPasses =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse,simplifycfg,adce,lcssa";
/// Instructions for one work-item, with every builtin inlined.
constexpr unsigned largestInRows = 40'000;
/// These take time in proportion, and often leave a tenth of a kernel that inlines general code.
constexpr const char *shrinkingPasses = "sroa,sccp,simplifycfg,adce";
constexpr unsigned largestSingly = 20'000;
constexpr const char *finalPasses = "instsimplify,simplifycfg,adce";

class Optimizer {
public:
  explicit Optimizer(TargetMachine &machine) : builder(&machine) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(callGraphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  }

  void run(Module &module, StringRef pipeline) {
    ModulePassManager passes;
    cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(module, modules);
    modules.clear();
    functions.clear();
  }

  void run(Function &function, StringRef pipeline) {
    FunctionPassManager passes;
    cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(function, functions);
    functions.clear();
  }

private:
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  PassBuilder builder;
};

/// LLVM ends the process on invalid IR, so a mistake of ours must be caught before it.
void verify(const Function &function) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyFunction(function, &stream))
    throw Unsupported("the engine made invalid code of this kernel, which is a bug in kloupe: " +
                      problems.substr(0, 600));
}

/// LLVM may round the product of a `fmuladd` or not, and its optimizer chooses otherwise than its
/// back end. Every form of a kernel must give the same numbers, so that is settled here.
void settleMultiplyAdds(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::fmuladd)
      continue;
    IRBuilder<> builder(call);
    const SmallVector<Value *, 3> given(call->args());
    // Few hosts can fuse halves.
    call->replaceAllUsesWith(
        call->getType()->getScalarSizeInBits() < 32
            ? builder.CreateFAdd(builder.CreateFMul(given[0], given[1]), given[2])
            : builder.CreateFMA(given[0], given[1], given[2]));
    call->eraseFromParent();
  }
}

std::string emit(Module &module, TargetMachine &machine) {
  SmallVector<char, 0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile))
    fail("LLVM cannot make object files for this machine");
  passes.run(module);
  return {object.begin(), object.end()};
}

Function &widen(Function &item, const Generation &how, Optimizer &optimizer) {
  rows::packNarrowVectors(item);
  optimizer.run(item, "expand-reductions,scalarizer<load-store>");
  rows::splitVectorCasts(item);
  optimizer.run(item, "scalarizer<load-store>,instsimplify,early-cse,dce,lower-switch");
  rows::straighten(item);
  optimizer.run(item, "loop-simplify,loop-mssa(licm),lcssa");
  Function &row = rows::widen(item, how.rowLanes, !how.insists && hostRowLanes() < 16);
  verify(row);
  optimizer.run(row, rowPasses);
  return row;
}

} // namespace

std::string generateObject(Function &item, const Generation &how) {
  Module &module = *item.getParent();
  verify(item);
  if (how.linkLibrary)
    how.linkLibrary(module);
  const std::unique_ptr<TargetMachine> machine = createHostMachine(how.optimize);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  for (Function &function : module) {
    settleMultiplyAdds(function);
    if (how.rowLanes > 1 && &function != &item && !function.isDeclaration()) {
      function.removeFnAttr(Attribute::NoInline);
      function.addFnAttr(Attribute::AlwaysInline);
    }
  }

  Optimizer optimizer(*machine);
  optimizer.run(module, "always-inline,globaldce");
  if (how.rowLanes == 1)
    optimizer.run(item, shrinkingPasses);
  if (how.rowLanes != 0 &&
      item.getInstructionCount() > (how.rowLanes == 1 ? largestSingly : largestInRows))
    rows::refuse("it is too long");
  optimizer.run(item, how.optimize ? fullPasses : quickPasses);
  if (how.rowLanes == 1) {
    optimizer.run(item, "dse");
    rows::keepSingle(item);
  }
  createStep(how.rowLanes > 1 ? widen(item, how, optimizer) : item, how.keepsStates, how.debug);
  Function &step = *module.getFunction(abi::stepSymbol);
  optimizer.run(step, finalPasses);
  inlineLookUps(step);
  verify(step);
  if (std::getenv("KLOUPE_PRINT_IR"))
    module.print(errs(), nullptr);
  return emit(module, *machine);
}

} // namespace kloupe::engine
