#include "jit/jit.h"

#include "device/counter.h"
#include "jit/codegen/cache.h"
#include "jit/codegen/codegen.h"
#include "jit/codegen/kept_kernel.h"
#include "jit/counting.h"
#include "jit/instrument/instrument.h"
#include "jit/lower/non_finite.h"
#include "jit/lower/passes.h"
#include "jit/lower/pauses.h"
#include "jit/rows/rows.h"
#include "support/text.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// Instructions, after instrumenting, that the optimizer gets through in about half a second.
constexpr unsigned cheapToOptimize = 4000;
/// Beyond this the optimizer and the register allocator take longer than they save.
constexpr unsigned largestOptimized = 60'000;

/// Starts an entry of the cache that says why there is no object file.
constexpr std::string_view refusalMark = "refused: ";

/// Roughly, and more than in proportion.
double secondsToOptimize(unsigned instructions) {
  return 0.05 + instructions * 1e-4 * (1 + instructions / 10'000.0);
}

void hideStores(Function &function) {
  for (Instruction *instruction : instructionsOf(function))
    if (instruction->mayWriteToMemory())
      instruction->setMetadata(unwatched, MDNode::get(function.getContext(), {}));
}

void lower(Build &build, Function &body, const Signature &signature, const Lowering &lowering) {
  std::vector<Function *> functions = reachableFunctions(body);
  removeRecursion(build, functions);
  for (Function *function : functions) {
    if (function->hasFnAttribute(unwatched))
      hideStores(*function);
    promoteVariables(*function);
    splitLongBlocks(*function);
  }
  flatten(build, *functions.front(), signature);
  checkNonFinite(build);
  if (lowering.afterInlining)
    lowering.afterInlining(build);
  promoteVariables(*build.item);
  recoverPointers(*build.item);
  defineBehaviour(build);
  yieldInSpinLoops(build);
  if (build.variant.debug)
    addPauses(build);
}

/// Leaves only what the machine code depends on, so that moving a line keeps the cache's entry.
void dropTheSource(Build &build) {
  Module &module = build.module;
  for (Instruction *instruction : instructionsOf(*build.item)) {
    instruction->setDebugLoc({});
    instruction->dropUnknownNonDebugMetadata(LLVMContext::MD_invariant_load);
  }
  for (Function &function : module)
    if (&function != build.item && !function.getName().starts_with(helperPrefix))
      function.deleteBody();
  for (NamedMDNode &node : make_early_inc_range(module.named_metadata()))
    module.eraseNamedMetadata(&node);
  for (GlobalVariable &variable : module.globals())
    variable.setInitializer(nullptr);
  for (GlobalValue &global : make_early_inc_range(module.global_values())) {
    global.removeDeadConstantUsers();
    if (global.use_empty() && &global != build.item)
      global.eraseFromParent();
  }
  for (Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic())
      function.setAttributes({});
  module.setSourceFileName("kernel");
}

std::string objectFor(Build &build, const Lowering &lowering) {
  const Variant &variant = build.variant;
  const Generation how{variant.optimize, variant.debug,         build.info.suspends,
                       variant.rowLanes, variant.insistsOnRows, lowering.linkLibrary};
  std::string inputs = fmt::format("{} {} {} {} {}", how.optimize, how.debug, how.keepsStates,
                                   how.rowLanes, how.insists);
  raw_string_ostream stream(inputs);
  WriteBitcodeToFile(build.module, stream);
  const CodeCache cache(inputs, lowering.libraryFile);
  std::optional<std::string> object = cache.find();
  if (!object) {
    try {
      object = generateObject(*build.item, how);
    } catch (const Unsupported &reason) {
      object = std::string(refusalMark) + reason.what();
    }
    cache.store(*object);
  }
  if (object->starts_with(refusalMark))
    throw Unsupported(object->substr(refusalMark.size()));
  return *object;
}

/// Adds to `symbols` the addresses that a debugger has put into the code.
CheckedCode checkAndCompile(Build &build, const Lowering &lowering, Symbols &symbols) {
  Variant &variant = build.variant;
  const bool wasAsked = variant.optimize;
  // Even a few work-items can spend long in a loop.
  variant.optimize |= build.info.mayRunLong;
  const auto chooseToOptimize = [&] {
    const unsigned size = build.item->getInstructionCount();
    const bool insists = variant.isHot || (variant.debug && wasAsked);
    // A profile's rows are the widest, and full of calls.
    const unsigned weight = variant.profile ? std::max(variant.rowLanes / 8, 1U) : 1;
    variant.optimize = insists ? size * weight <= largestOptimized
                               : variant.optimize && size * weight <= cheapToOptimize;
    // Its size is judged once the constants in it have been followed.
    variant.optimize |= insists && variant.rowLanes == 1;
    if (variant.rowLanes != 0 && !variant.optimize)
      rows::refuse("it would take too long to compile");
  };
  if (variant.rowLanes != 0) {
    chooseToOptimize();
    rows::leaveOutTheRest(build);
    build.info.storesOnlySetBits = true;
  }
  instrument(build);
  if (variant.tagsRaces)
    rows::checkRacesByTags(build);
  if (variant.rowLanes != 0)
    rows::specialize(build);
  if (variant.debug)
    append_range(symbols, nameHostAddresses(build));
  dropTheSource(build);
  pinCounting(build.module);
  chooseToOptimize();
  const unsigned instructions = build.item->getInstructionCount();
  return {objectFor(build, lowering), variant.optimize, instructions};
}

} // namespace

std::unique_ptr<Module> cloneReachable(const Module &module, Function &body) {
  const std::vector<Function *> functions = reachableFunctions(body);
  const SmallPtrSet<const GlobalValue *, 16> wanted(functions.begin(), functions.end());
  ValueToValueMapTy copies;
  return CloneModule(module, copies, [&](const GlobalValue *global) {
    return !isa<Function>(global) || wanted.contains(global);
  });
}

void applyDebugPass(Build &build, const DebugPass &pass, Lowering &lowering) {
  pass.run(build.module);
  append_range(lowering.symbols, pass.hooks);
  for (const auto &[name, address] : pass.hooks)
    if (const Function *hook = build.module.getFunction(name))
      build.hooks.insert(hook);
}

std::unique_ptr<Code> compileBody(Build &build, Function &body, const Signature &signature,
                                  const Lowering &lowering) {
  lower(build, body, signature, lowering);
  CountingPlan plan = build.variant.profile ? addCounting(build) : CountingPlan();
  instrumentLoops(build);
  Variant &variant = build.variant;
  Symbols symbols = entryPoints();
  append_range(symbols, lowering.symbols);
  const KeptKernel kept(build, lowering.libraryFile);
  std::optional<CheckedCode> checked = kept.find();
  if (!checked) {
    checked = checkAndCompile(build, lowering, symbols);
    kept.store(*checked);
  }
  variant.optimize = checked->isOptimized;

  std::unique_ptr<Code> code = std::make_unique<MachineCode>(checked->object, symbols);
  if (variant.rowLanes > 1 && build.info.lanes == 1)
    code = rows::showingItems(std::move(code), variant.rowLanes);
  if (variant.profile)
    code = withCounting(std::move(code), std::move(plan));
  if (!variant.optimize && checked->instructions <= largestOptimized)
    code->secondsToOptimize = secondsToOptimize(checked->instructions);
  return code;
}

void attachSource(std::vector<Place> &places, std::string_view file, const Bytes &text) {
  const std::vector<std::string_view> lines = splitLines(plainText(text.text()));
  for (Place &place : places) {
    Frame &frame = place.frame;
    if (frame.file != file || frame.line == 0 || frame.line > lines.size())
      continue;
    const std::string_view line = lines[frame.line - 1];
    frame.sourceLine = text.slice(line.data() - text.text().data(), line.size(), "a line");
  }
}

} // namespace kloupe::engine
