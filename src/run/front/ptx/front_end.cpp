#include "front/ptx/front_end.h"

#include "front/ptx/debug_hooks.h"
#include "front/ptx/debuggee.h"
#include "front/ptx/floats.h"
#include "front/ptx/idle_threads.h"
#include "front/ptx/kernel_lifter.h"
#include "front/ptx/memory.h"
#include "front/ptx/signature.h"
#include "jit/jit.h"
#include "jit/lower/passes.h"
#include "kernel/limits.h"

namespace kloupe::engine::ptx {
namespace {

constexpr const char *dataLayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

/// Refuses a kernel that would be too large once every call is inlined.
void screen(Build &build, llvm::Function &body) {
  std::map<const llvm::Function *, uint64_t> weights;
  std::map<const llvm::Function *, uint64_t> depths;
  uint64_t lifted = 0;
  for (const CallGroup &group : callGroups(body)) {
    uint64_t weight = 0;
    uint64_t depth = 0;
    for (llvm::Function *function : group.functions) {
      lifted += function->getInstructionCount();
      weight += function->getInstructionCount();
      for (const llvm::CallInst *call : callsIn(*function)) {
        weight += weights[call->getCalledFunction()];
        depth = std::max(depth, depths[call->getCalledFunction()] + 1);
      }
    }
    if (weight > std::min(limits::kernelWeight, limits::kernelWeightForFree +
                                                    lifted * limits::kernelWeightPerSourceByte) ||
        depth > limits::callDepth)
      build.refuse("a kernel that is this large once its calls are inlined");
    for (const llvm::Function *function : group.functions) {
      weights[function] = weight;
      depths[function] = depth;
    }
  }
}

class PtxFrontEnd final : public FrontEnd, public Debuggable {
public:
  explicit PtxFrontEnd(const launch::Program &source) : program(source), lasting(program) {
    addressBits = program.addressBits == 32 ? 32 : addressBits;
    hasRows = true;
    variables = lasting.all;
    for (const Routine &routine : program.routines)
      if (routine.function.kernel && program.findKernel(routine.function.name) == &routine)
        signatures.push_back(signatureOf(program, routine));
  }

  Kernel compile(const Signature &signature, const Variant &variant,
                 const DebugPass *debugPass) const override {
    Kernel kernel{{.name = signature.name,
                   .subGroupSize = warpSize,
                   .exitedItemsArrive = true,
                   .peerStride = peerStride},
                  variant};
    const Routine &entry = *program.findKernel(signature.name);
    kernel.info.promisesProgress = entry.unit.architecture >= 70 && !variant.lockStep;
    if (entry.unit.detail->doublesAsFloats &&
        entry.function.code.text().find(".f64") != std::string_view::npos)
      throw Unsupported(fmt::format("{}: the engine does not support doubles under map_f64_to_f32",
                                    entry.unit.file));

    llvm::LLVMContext context;
    llvm::Module module("ptx", context);
    module.setDataLayout(dataLayout);
    Build build(module, kernel.info, kernel.variant);
    KernelLifter lifter(build, program, lasting, entry);
    llvm::Function &body = lifter.lift(signature);

    Lowering lowering{.symbols = hostFunctions()};
    lowering.afterInlining = [&](Build &) {
      lifter.placeLocalObjects();
      markCopies(build);
      settleVolatileAccesses(build);
      if (const std::optional<uint32_t> threads = tileThreads(entry); threads && variant.races)
        excuseIdleLoads(build, *threads);
    };
    if (debugPass) {
      addDebugHooks(module, debuggee(), static_cast<const SteppingPass &>(*debugPass));
      applyDebugPass(build, *debugPass, lowering);
    }
    for (llvm::Function *function : reachableFunctions(body)) {
      promoteVariables(*function);
      settleNans(*function);
    }
    screen(build, body);
    kernel.code = compileBody(build, body, signature, lowering);
    leaveToolkits(kernel.info.places);
    return kernel;
  }

  std::optional<std::string_view> sourceText(std::string_view name) const override {
    const auto unit = std::ranges::find(program.units, name, &Unit::file);
    return unit == program.units.end() ? std::nullopt : std::optional(unit->detail->text.text());
  }

  const PtxDebuggee &debuggee() const override {
    return listing ? *listing : listing.emplace(program, lasting);
  }

private:
  LinkedProgram program;
  ProgramVariables lasting;
  mutable std::optional<PtxDebuggee> listing;
};

} // namespace

std::unique_ptr<FrontEnd> loadPtx(const launch::Program &program) {
  return std::make_unique<PtxFrontEnd>(program);
}

} // namespace kloupe::engine::ptx
