// The pipeline from Clang's IR to machine code.
#include "engine/kernel.h"

#include "engine/codegen/cache.h"
#include "engine/debug_target.h"
#include "engine/instrument/instrument.h"
#include "engine/lower/builtins.h"
#include "engine/runtime/entry_points.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// Instructions, after instrumenting, that the optimizer gets through in about half a second.
constexpr unsigned cheapToOptimize = 4000;

void lower(Build &build, const Signature &signature) {
  Function *body = build.module.getFunction(kernelBodyPrefix.str() + signature.name);
  std::vector<Function *> functions = reachableFunctions(build, *body);
  describeObjects(build, *body, signature);
  for (Function *function : functions) {
    narrowVectorAccesses(*function);
    markFlatSubscripts(*function);
    markVariables(build, *function);
    if (build.variant.debug)
      followPointerVariables(build, *function);
  }
  removeRecursion(build, functions);
  for (Function *function : functions)
    promoteVariables(*function);
  flatten(build, *functions.front(), signature);
  lowerBuiltins(build);
  promoteVariables(*build.item);
  defineBehaviour(build);
  instrumentLoops(build);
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

std::string objectFor(Build &build) {
  const bool optimize = build.variant.optimize;
  if (build.variant.debug)
    return generateObject(*build.item, optimize, true);

  std::string inputs = optimize ? "optimized" : "quick";
  raw_string_ostream stream(inputs);
  WriteBitcodeToFile(build.module, stream);
  const CodeCache cache(inputs);
  std::optional<std::string> object = cache.find();
  if (!object) {
    object = generateObject(*build.item, optimize, false);
    cache.store(*object);
  }
  return *object;
}

} // namespace

Kernel compileKernel(const ProgramState &program, const Signature &signature,
                     const Variant &variant, const DebugPass *debugPass) {
  Kernel kernel{{.name = signature.name}, variant};
  const std::unique_ptr<Module> module = CloneModule(*program.compiled.module);
  Build build(*module, kernel.info, kernel.variant);
  Symbols symbols = entryPoints();
  if (debugPass) {
    debugPass->run(*module);
    append_range(symbols, debugPass->hooks);
    for (const auto &[name, address] : debugPass->hooks)
      if (const Function *hook = module->getFunction(name))
        build.hooks.insert(hook);
  }

  lower(build, signature);
  instrument(build);
  dropTheSource(build);
  // Even a few work-items can spend long in a loop.
  kernel.variant.optimize |=
      kernel.info.mayRunLong && build.item->getInstructionCount() <= cheapToOptimize;
  kernel.code = std::make_unique<MachineCode>(objectFor(build), symbols);

  for (Place &place : kernel.info.places)
    if (const compile::SourceFile *file = program.compiled.findFile(place.file))
      place.file = file->name;
  return kernel;
}

} // namespace kloupe::engine
