#include "front/ptx/front_end.h"

#include "front/ptx/floats.h"
#include "front/ptx/kernel_lifter.h"
#include "front/ptx/memory.h"
#include "jit/jit.h"
#include "jit/lower/passes.h"
#include "kernel/limits.h"

namespace kloupe::engine::ptx {
namespace {

constexpr const char *dataLayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

std::optional<launch::Size3> sizesAfter(const Routine &kernel, std::string_view directive) {
  const auto found = kernel.body.tuning.find(directive);
  if (found == kernel.body.tuning.end() || found->second.empty())
    return std::nullopt;
  launch::Size3 sizes{1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), sizes.size()), sizes.begin());
  return sizes;
}

/// Of a scalar whose type says more than its size.
std::optional<launch::Scalar> scalarOf(const PtxVariable &parameter) {
  using enum launch::Scalar;
  const PtxType type = parameter.element;
  if (parameter.bytes != type.bytes() || type.lanes != 1 || type.bits() > 64)
    return std::nullopt;
  const unsigned rank = std::countr_zero(type.bytes());
  if (type.kind == PtxType::Float)
    return std::array{Half, Half, Float, Double}[rank];
  if (type.kind == PtxType::Signed || type.kind == PtxType::Unsigned)
    return (type.isSigned() ? std::array{Char, Short, Int, Long}
                            : std::array{UChar, UShort, UInt, ULong})[rank];
  return std::nullopt;
}

Signature signatureOf(const Routine &kernel, unsigned addressBits) {
  Signature signature{.name = kernel.function.name,
                      .requiredLocalSize = sizesAfter(kernel, "reqntid"),
                      .requiredCluster = sizesAfter(kernel, "reqnctapercluster"),
                      .terms = findings::Terms::Cuda};
  for (const PtxVariable *declared : kernel.parameters) {
    Parameter parameter{.name = std::string(nameOfParameter(kernel, *declared)),
                        .size = declared->bytes,
                        .element = scalarOf(*declared)};
    parameter.declaration = fmt::format("{} {}", declared->type, parameter.name);
    for (const uint64_t extent : declared->dimensions)
      parameter.declaration += fmt::format("[{}]", extent);
    if (declared->pointee == ".shared") {
      parameter.kind = Parameter::Kind::Pointer;
      parameter.space = Space::Local;
    } else {
      parameter.mayBeAddress = declared->bytes * 8 == addressBits && !declared->element.isFloat();
    }
    signature.parameters.push_back(std::move(parameter));
  }
  return signature;
}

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

class PtxFrontEnd final : public FrontEnd {
public:
  explicit PtxFrontEnd(const launch::Program &source) : program(source), lasting(program) {
    addressBits = program.addressBits == 32 ? 32 : addressBits;
    hasRows = true;
    variables = lasting.all;
    for (const Routine &routine : program.routines)
      if (routine.function.kernel && program.findKernel(routine.function.name) == &routine)
        signatures.push_back(signatureOf(routine, program.addressBits));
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
    llvm::Function &body = lifter.lift();

    Lowering lowering{.symbols = hostFunctions()};
    lowering.afterInlining = [&](Build &) {
      lifter.placeLocalObjects();
      markCopies(build);
      settleVolatileAccesses(build);
    };
    if (debugPass)
      applyDebugPass(build, *debugPass, lowering);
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

private:
  LinkedProgram program;
  ProgramVariables lasting;
};

} // namespace

std::unique_ptr<FrontEnd> loadPtx(const launch::Program &program) {
  return std::make_unique<PtxFrontEnd>(program);
}

} // namespace kloupe::engine::ptx
