#include "isa/host/decoder.h"

#include "isa/host/jump_table.h"
#include "isa/host/resolver.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::isa::host {
namespace {

using formats::host::Image;
using model::Flow;

/// Functions of the C, C++ and Fortran libraries that do not come back. Compilers put nothing
/// after a call of one, so whatever follows is not its successor.
bool neverReturns(std::string_view name) {
  static constexpr std::string_view names[] = {"abort",
                                               "exit",
                                               "Exit",
                                               "ExitProcess",
                                               "longjmp",
                                               "longjmp_chk",
                                               "assert_fail",
                                               "assert_rtn",
                                               "stack_chk_fail",
                                               "cxa_throw",
                                               "cxa_rethrow",
                                               "cxa_throw_bad_array_new_length",
                                               "Unwind_Resume",
                                               "ZSt9terminatev",
                                               "pthread_exit",
                                               "gfortran_runtime_error",
                                               "gfortran_runtime_error_at",
                                               "gfortran_os_error_at",
                                               "gfortran_stop_string",
                                               "gfortran_stop_numeric",
                                               "gfortran_error_stop_string",
                                               "gfortran_error_stop_numeric"};
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return std::ranges::find(names, name) != std::end(names) ||
         (name.starts_with("ZSt") && name.substr(0, 14).find("__throw_") != std::string_view::npos);
}

bool isTrap(std::string_view opcode) {
  return opcode == "TRAP" || opcode == "HLT" || opcode == "BRK" || opcode == "UDF" ||
         opcode.starts_with("UD1");
}

/// Where the last number of the operands starts.
int32_t lastNumberIn(const std::string &operands) {
  return static_cast<int32_t>(operands.rfind("0x"));
}

class McDecoder final : public HostDecoder {
public:
  McDecoder(model::Isa isa, const Image *file, const DecodeOptions &chosen)
      : machine(isa, chosen.syntax), image(file), options(chosen) {}

  void decode(const model::Function &function, const Sink &sink) override {
    std::optional<JumpTables> tables;
    if (auto start = image && !machine.isArm() ? image->placeOf(function.code) : std::nullopt)
      tables.emplace(*image, formats::host::Extent{*start, function.code.size()});
    model::Instruction instruction;
    walk(function, [&](const Step &step) {
      reset(instruction, step);
      machine.print(step, instruction);
      if (step.valid) {
        if (tables)
          tables->see(step);
        setFlow(instruction, step, function, tables);
        annotate(instruction, step);
        if (options.symbolic)
          machine.markDistance(step, instruction);
        if (options.effects)
          setEffects(instruction, step);
      }
      sink(instruction);
    });
  }

  std::vector<Reference> references(const model::Function &function) override {
    std::vector<Reference> all;
    walk(function, [&](const Step &step) {
      all.insert(all.end(), step.references.begin(), step.references.end());
    });
    return all;
  }

private:
  template <typename Visit> void walk(const model::Function &function, Visit &&visit) {
    std::optional<Resolver> resolver;
    if (image && !function.code.empty())
      resolver.emplace(machine, *image, function);
    Step step;
    for (uint64_t offset = 0; offset < function.code.size(); offset += step.bytes.size()) {
      machine.decode(function.code.span().subspan(offset), function.address + offset, step);
      if (resolver)
        resolver->resolve(step);
      visit(step);
    }
  }

  static void reset(model::Instruction &instruction, const Step &step) {
    instruction.address = step.address;
    instruction.size = step.bytes.size();
    instruction.valid = step.valid;
    instruction.comment.clear();
    instruction.targetAt = -1;
    instruction.distanceSize = 0;
    instruction.flow = Flow::Next;
    instruction.conditional = false;
    instruction.targets.clear();
    instruction.callees.clear();
    instruction.unit = model::Unit::Other;
    instruction.space = model::Space::None;
    instruction.access = model::Access::None;
  }

  /// The function that a call or jump names, directly or through an import's slot.
  const Reference *calleeOf(const Step &step) const {
    if (step.references.empty())
      return nullptr;
    const Reference &reference = step.references.front();
    bool isImport = !reference.target || reference.name.ends_with("@got");
    return step.branch || isImport ? &reference : nullptr;
  }

  void setFlow(model::Instruction &instruction, const Step &step, const model::Function &function,
               const std::optional<JumpTables> &tables) const {
    const llvm::MCInstrDesc &kind = machine.describe(step);
    const Reference *callee = kind.isCall() || kind.isBranch() ? calleeOf(step) : nullptr;
    // In a call graph an import's stub stands for the import.
    if (callee && !function.name.ends_with("@plt"))
      instruction.callees.push_back(callee->name);
    instruction.conditional = kind.isConditionalBranch() || step.opcode.starts_with("LOOP");
    if (kind.isCall()) {
      instruction.flow = callee && neverReturns(callee->symbol) ? Flow::Stop : Flow::Call;
    } else if (kind.isReturn() || step.opcode.starts_with("RET")) {
      instruction.flow = Flow::Return;
    } else if (isTrap(step.opcode)) {
      instruction.flow = Flow::Stop;
    } else if (kind.isBranch()) {
      bool leaves =
          callee || (step.branch && *step.branch - function.address >= function.code.size());
      // A jump to another function is a call and a return in one.
      instruction.flow = leaves ? Flow::Return : Flow::Branch;
      if (!leaves && step.branch) {
        instruction.targets.push_back(*step.branch);
        instruction.targetAt = lastNumberIn(instruction.operands);
      } else if (!leaves && tables) {
        instruction.targets = tables->targets();
      }
    }
  }

  void annotate(model::Instruction &instruction, const Step &step) const {
    if (step.references.empty())
      return;
    if (options.symbolic)
      return spellSymbols(instruction, step);
    if (step.branch) {
      instruction.operands += " <" + step.references.front().name + ">";
      return;
    }
    for (const Reference &reference : step.references) {
      if (reference.name.empty())
        continue;
      instruction.comment += (instruction.comment.empty() ? "" : ", ") + reference.name;
      if (std::string constant = constantAt(*image, reference); !constant.empty())
        instruction.comment += " = " + constant;
    }
  }

  /// Puts names in place of the numbers that change whenever the linker moves something.
  void spellSymbols(model::Instruction &instruction, const Step &step) const {
    std::string &operands = instruction.operands;
    for (const Reference &reference : step.references) {
      std::string name = constantAt(*image, reference);
      if (name.empty())
        name = reference.name.empty() ? "page" : reference.name;
      size_t at = operands.rfind("0x");
      if (!machine.isArm() && !step.branch && reference.fieldSize == 4) {
        int32_t value = 0;
        std::memcpy(&value, &step.bytes[reference.field - step.address], 4);
        at = operands.find(fmt::format("{:#x}", std::abs(int64_t{value})));
      }
      if (at == std::string::npos) {
        operands += " <" + name + ">";
        continue;
      }
      size_t end =
          std::min(operands.find_first_not_of("0123456789abcdef", at + 2), operands.size());
      at -= at > 0 && operands[at - 1] == '-' ? 1 : 0;
      operands.replace(at, end - at, name);
    }
  }

  void setEffects(model::Instruction &instruction, const Step &step) const {
    const llvm::MCInstrDesc &kind = machine.describe(step);
    if (instruction.flow != Flow::Next) {
      instruction.unit = model::Unit::Control;
    } else if (step.opcode.ends_with("FENCE") || step.opcode == "DMB" || step.opcode == "DSB") {
      instruction.unit = model::Unit::Barrier;
    } else if (kind.mayLoad() || kind.mayStore()) {
      instruction.unit = model::Unit::Memory;
      instruction.space = model::Space::Generic;
      instruction.access = kind.mayStore() ? model::Access::Store : model::Access::Load;
    } else if (!step.opcode.starts_with("NOOP") && step.opcode != "HINT") {
      instruction.unit = machine.usesVectors(step) ? model::Unit::Vector : model::Unit::Scalar;
    }
  }

  Machine machine;
  const Image *image; ///< Null for raw code.
  DecodeOptions options;
};

} // namespace

std::unique_ptr<HostDecoder> makeHostDecoder(const model::Module &module,
                                             const DecodeOptions &options) {
  return std::make_unique<McDecoder>(module.isa, formats::host::imageOf(module), options);
}

std::unique_ptr<HostDecoder> makeHostDecoder(const Image &image, const DecodeOptions &options) {
  if (image.isa == model::Isa::Unknown)
    fail("there is no decoder for {} code", image.arch);
  return std::make_unique<McDecoder>(image.isa, &image, options);
}

} // namespace kloupe::isa::host
