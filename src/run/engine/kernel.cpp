// The pipeline from Clang's IR to machine code.
#include "engine/kernel.h"

#include "device/entry_points.h"
#include "engine/debug_target.h"
#include "front/opencl/builtins.h"
#include "jit/codegen/cache.h"
#include "jit/instrument/instrument.h"
#include "support/text.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

/// Instructions, after instrumenting, that the optimizer gets through in about half a second.
constexpr unsigned cheapToOptimize = 4000;

Function &bodyOf(Build &build) {
  return *build.module.getFunction((kernelBodyPrefix + Twine(build.info.name)).str());
}

uint64_t sourceBytes(const compile::Compiled &compiled) {
  uint64_t bytes = 0;
  for (const compile::SourceFile &file : compiled.files)
    bytes += file.text.size();
  return bytes;
}

void lower(Build &build, const Signature &signature) {
  std::vector<Function *> functions = reachableFunctions(bodyOf(build));
  describeObjects(build, *functions.front(), signature);
  for (Function *function : functions) {
    narrowVectorAccesses(*function);
    markFlatSubscripts(*function);
    markVariables(build, *function);
    if (build.variant.debug)
      followPointerVariables(build, *function);
  }
  removeRecursion(build, functions);
  for (Function *function : functions) {
    promoteVariables(*function);
    splitLongBlocks(*function);
  }
  flatten(build, *functions.front(), signature);
  copyLargeValuesInMemory(*build.item);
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

/// Gives each place the name by which the user knows its file, and the text of its line.
void attachSource(std::vector<Place> &places, const compile::Compiled &compiled) {
  struct Source {
    std::string name;
    Bytes text;
    std::vector<std::string_view> lines;
  };
  std::map<std::string, Source> sources;
  for (Place &place : places) {
    Frame &frame = place.frame;
    const auto [known, isNew] = sources.try_emplace(frame.file, Source{frame.file});
    Source &source = known->second;
    if (const compile::SourceFile *file = isNew ? compiled.findFile(frame.file) : nullptr) {
      source = {file->name, Bytes::own(file->text)};
      source.lines = splitLines(plainText(source.text.text()));
    }
    frame.file = source.name;
    if (frame.line == 0 || frame.line > source.lines.size())
      continue;
    const std::string_view line = source.lines[frame.line - 1];
    frame.sourceLine =
        source.text.slice(line.data() - source.text.text().data(), line.size(), "a line");
  }
}

} // namespace

Kernel compileKernel(const ProgramState &program, const Signature &signature,
                     const Variant &variant, const DebugPass *debugPass) {
  Kernel kernel{{.name = signature.name}, variant};
  const std::unique_ptr<Module> module = CloneModule(*program.compiled.module);
  Build build(*module, kernel.info, kernel.variant);
  screenKernel(build, bodyOf(build), sourceBytes(program.compiled));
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
  attachSource(kernel.info.places, program.compiled);
  return kernel;
}

} // namespace kloupe::engine
