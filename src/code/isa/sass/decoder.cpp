#include "isa/sass/decoder.h"

#include "formats/nvidia/cubin.h"
#include "isa/sass/listing.h"
#include "isa/sass/opcodes.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <set>

namespace kloupe::isa::sass {
namespace {

using formats::nvidia::CubinDetail;
using formats::nvidia::CubinFunction;
using model::Flow;
using model::Instruction;
using Functions = std::span<const model::Function>;

/// The option that keeps nvdisasm from listing, at length, what the user did not select.
std::vector<std::string> selection(Functions functions, const CubinDetail &detail) {
  constexpr size_t mostInOneArgument = 10000;
  if (functions.size() >= std::min(detail.functions.size(), mostInOneArgument))
    return {};
  std::vector<std::string> symbols;
  for (const model::Function &function : functions)
    symbols.push_back(std::to_string(detail.functions.at(function.code.origin()).symbol));
  return {"-fun", join(symbols, ",")};
}

std::string runNvdisasm(const model::Module &module, const CubinDetail &detail, Functions functions,
                        bool countsLive) {
  std::optional<std::string> nvdisasm = findCudaTool("nvdisasm");
  if (!nvdisasm)
    fail("{}: decoding {} machine code needs NVIDIA's nvdisasm, which is not on PATH or under "
         "CUDA_PATH; it comes with the CUDA toolkit, or with 'pip install nvidia-cuda-nvdisasm'. "
         "'kloupe info' and PTX need no such tool",
         module.name, module.arch);
  TemporaryFolder folder;
  std::string path = folder.file("input.cubin");
  writeFile(path, module.bytes.text());
  std::vector<std::string> command{*nvdisasm, "-c", "-novliw", path};
  if (countsLive)
    command.insert(command.end(), {"-lrm", "count"});
  std::ranges::copy(selection(functions, detail), std::back_inserter(command));
  ProcessResult result = runProcess(command);
  // It cannot count them in every file, such as those of CUDA 12 and earlier.
  if (!result.status.ok() && countsLive)
    return runNvdisasm(module, detail, functions, false);
  if (!result.status.ok())
    fail("{}: nvdisasm {}{}: {}", module.name, result.status.describe(),
         detail.sm < 75 ? " (GPUs before sm_75 need the one from CUDA 12 or earlier)" : "",
         trim(result.errors));
  return std::move(result.output);
}

/// The last operand, without the `(...) around a label.
std::string_view targetOperand(std::string_view operands) {
  if (size_t quote = operands.rfind("`("); quote != std::string_view::npos)
    return operands.substr(quote + 2, operands.rfind(')') - (quote + 2));
  return operands.substr(operands.find_last_of(", ") + 1);
}

bool isGuarded(const ListedInstruction &listed) {
  return !listed.guard.empty() && listed.guard != "@PT" && listed.guard != "@UPT";
}

/// Besides its guard, a branch may test a second predicate, a condition code or convergence.
bool hasCondition(const ListedInstruction &listed) {
  std::string_view first = listed.operands.substr(0, listed.operands.find_first_of(", "));
  if (first.starts_with('!'))
    first.remove_prefix(1);
  bool predicate = (first.starts_with('P') || first.starts_with("UP")) && !first.ends_with("PT");
  return predicate || first.starts_with("CC.") ||
         listed.mnemonic.find(".DIV") != std::string_view::npos ||
         listed.mnemonic.find(".CONV") != std::string_view::npos;
}

/// Turns the listed instructions of one function into the model's.
class FunctionDecoder {
public:
  FunctionDecoder(const model::Function &decoded, const CubinFunction &facts,
                  const ListedSection &listed)
      : function(decoded), cubin(facts), section(listed) {}

  std::vector<Instruction> decode(uint32_t instructionSize) {
    auto at = std::ranges::lower_bound(section.instructions, function.address, {},
                                       &ListedInstruction::address);
    uint64_t end = function.address + function.code.size();
    std::vector<Instruction> code;
    for (; at != section.instructions.end() && at->address + instructionSize <= end; ++at) {
      code.push_back(describe(*at));
      code.back().size = instructionSize;
    }
    for (Instruction &instruction : code)
      if (auto label = namedTargets.find(instruction.address); label != namedTargets.end())
        instruction.label = label->second;
    return code;
  }

private:
  std::optional<uint64_t> addressOf(std::string_view target) {
    uint64_t address = 0;
    if (auto label = section.labels.find(target); label != section.labels.end()) {
      if (target.starts_with(".L"))
        namedTargets.emplace(label->second, target);
      return label->second;
    }
    if (target.starts_with("0x") &&
        std::from_chars(target.data() + 2, target.data() + target.size(), address, 16).ec ==
            std::errc())
      return address;
    return std::nullopt;
  }

  void addIndirectTargets(const ListedInstruction &listed, Instruction &branch) {
    // "BRANCH_TARGETS a,b", or before sm_70 "TARGET= a".
    std::string_view names = listed.remark.substr(listed.remark.find(' ') + 1);
    for (std::string_view name : split(names, ','))
      if (std::optional<uint64_t> address = addressOf(trim(name)))
        branch.targets.push_back(*address);
    if (auto known = cubin.branchTargets.find(listed.address);
        known != cubin.branchTargets.end() && branch.targets.empty())
      branch.targets = known->second;
    std::set<uint64_t> seen;
    std::erase_if(branch.targets, [&](uint64_t target) { return !seen.insert(target).second; });
  }

  Instruction describe(const ListedInstruction &listed) {
    Opcode opcode = classify(listed.mnemonic);
    Instruction instruction;
    instruction.address = listed.address;
    instruction.guard = listed.guard;
    instruction.mnemonic = listed.mnemonic;
    instruction.operands = listed.operands;
    instruction.valid = !listed.mnemonic.starts_with('.');
    instruction.liveRegisters = listed.liveRegisters;
    instruction.flow = opcode.flow;
    instruction.unit = opcode.unit;
    instruction.access = opcode.access;
    instruction.space = opcode.space;

    std::string_view target = targetOperand(listed.operands);
    bool labelled = listed.operands.find("`(") != std::string_view::npos;
    bool direct = listed.mnemonic.starts_with("BRA") || listed.mnemonic.starts_with("JMP");
    std::optional<uint64_t> address = labelled || direct ? addressOf(target) : std::nullopt;
    bool throughRegister = listed.operands.starts_with('R') || listed.operands.starts_with("UR");
    // ptxas leaves some loops by "calling" a label, and never returns.
    if (opcode.flow == Flow::Call && !throughRegister && target.starts_with(".L")) {
      instruction.flow = Flow::Branch;
      direct = true;
    }
    if (instruction.flow == Flow::Call && labelled && !throughRegister)
      instruction.callees.emplace_back(target);
    else if (instruction.flow == Flow::Branch && !direct)
      addIndirectTargets(listed, instruction);
    else if (instruction.flow == Flow::Branch && address)
      instruction.targets.push_back(*address);
    instruction.conditional =
        instruction.flow != Flow::Next && (isGuarded(listed) || hasCondition(listed));
    return instruction;
  }

  const model::Function &function;
  const CubinFunction &cubin;
  const ListedSection &section;
  std::map<uint64_t, std::string_view> namedTargets;
};

/// A section ends with a branch to itself, which nothing reaches, and then NOPs.
void markPadding(std::vector<Instruction> &code) {
  auto end = code.end();
  while (end != code.begin() && std::prev(end)->mnemonic == "NOP")
    --end;
  if (end - code.begin() < 2)
    return;
  auto loop = std::prev(end);
  auto goesToLoop = [&](const Instruction &instruction) {
    return std::ranges::find(instruction.targets, loop->address) != instruction.targets.end();
  };
  const Instruction &before = *std::prev(loop);
  bool entered = before.flow == Flow::Next || before.flow == Flow::Call || before.conditional ||
                 std::any_of(code.begin(), loop, goesToLoop);
  if (!goesToLoop(*loop) || loop->conditional)
    return;
  for (auto filler = entered ? end : loop; filler != code.end(); ++filler)
    filler->padding = true;
}

class SassDecoder final : public Decoder {
public:
  SassDecoder(const model::Module &decoded, const DecodeOptions &options)
      : module(decoded), detail(dynamic_cast<const CubinDetail &>(*module.detail)),
        countsLive(options.effects && !options.symbolic) {
    if (!module.functions.empty())
      list(module.functions);
  }

  void decode(const model::Function &function, const Sink &sink) override {
    const CubinFunction &facts = detail.functions.at(function.code.origin());
    if (!sections.contains(facts.section)) // A callee of the functions that were selected.
      list({&function, 1});
    std::vector<Instruction> code =
        FunctionDecoder(function, facts, sections[facts.section]).decode(detail.sm >= 70 ? 16 : 8);
    if (code.empty() && !function.code.empty())
      fail("{}: nvdisasm listed no code for {}", module.name, function.name);
    markPadding(code);
    std::ranges::for_each(code, sink);
  }

private:
  void list(Functions functions) {
    sections.merge(
        parseListing(texts.emplace_back(runNvdisasm(module, detail, functions, countsLive))));
  }

  const model::Module &module;
  const CubinDetail &detail;
  bool countsLive;
  std::deque<std::string> texts;
  std::unordered_map<std::string_view, ListedSection> sections;
};

} // namespace

std::unique_ptr<Decoder> makeDecoder(const model::Module &module, const DecodeOptions &options) {
  return std::make_unique<SassDecoder>(module, options);
}

} // namespace kloupe::isa::sass
