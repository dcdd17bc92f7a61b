#include "analysis/verify/code_checks.h"

#include "analysis/depth_first.h"
#include "analysis/function_analysis.h"
#include "analysis/register_set.h"
#include "analysis/verify/hazards.h"
#include "analysis/verify/start_checks.h"
#include "analysis/verify/waits.h"
#include "isa/gcn/traits.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace kloupe::analysis {
namespace {

using model::Flow;
using model::Instruction;
using model::RegisterFile;

/// Compilers put nothing after these where the source cannot go on.
bool mayNeverReturn(const Instruction &instruction) {
  return instruction.flow == Flow::Call || instruction.mnemonic == "s_trap" ||
         instruction.mnemonic == "s_sethalt";
}

bool halts(const Instruction &instruction) { return instruction.mnemonic == "s_sethalt"; }

class CodeChecker {
public:
  CodeChecker(const model::Module &owner, const model::Function &checked, Code instructions,
              const Diagnostics &receiver)
      : module(owner), function(checked), code(withoutPadding(instructions)), graph(code),
        generation(isa::gcn::generationOf(owner.arch)), diagnostics(receiver) {}

  std::vector<model::Problem> run() {
    checkWords();
    forEachReachable([&](const Instruction &instruction) { checkTargets(instruction); });
    checkEnd();
    checkWaysOut();
    checkRegisterCounts();
    checkWaits();
    checkHazards();
    checkStartState();
    std::ranges::sort(problems, {}, [](const model::Problem &problem) {
      return std::tie(problem.address, problem.kind, problem.reason);
    });
    return std::move(problems);
  }

private:
  void report(std::string kind, uint64_t address, std::string reason) {
    problems.push_back({std::move(kind), function.name, address, std::move(reason)});
  }

  /// A jump through a register may go anywhere.
  bool mayRun(const Block &block) const { return block.reachable || graph.hasUnknownTargets; }

  template <typename Visit> void forEachReachable(const Visit &visit) const {
    for (const Block &block : graph.blocks)
      if (mayRun(block))
        std::ranges::for_each(block.of(code), visit);
  }

  template <typename Visit> void forEachRange(const Visit &visit) const {
    forEachReachable([&](const Instruction &instruction) {
      for (const auto *ranges : {&instruction.reads, &instruction.writes})
        for (const model::Registers &range : *ranges)
          visit(instruction, range);
    });
  }

  void checkWords() {
    size_t unreachable = 0;
    for (const Block &block : graph.blocks)
      for (uint32_t index = block.first; index < block.end; ++index) {
        uint32_t first = index;
        while (index < block.end && !code[index].valid)
          ++index;
        if (!mayRun(block))
          unreachable += index - first;
        else if (index > first)
          report("undecodable", code[first].address,
                 fmt::format("{} is no {} instruction{}", code[first].operands, module.arch,
                             index - first > 1 ? fmt::format(", nor is what follows, up to 0x{:x}",
                                                             code[index - 1].address)
                                               : ""));
      }
    if (unreachable > 0)
      diagnostics.note("{}: {} that no path reaches, taken for data", function.name,
                       counted(unreachable, "undecodable word"));
  }

  void checkTargets(const Instruction &instruction) {
    uint64_t end = code.back().address + code.back().size;
    // A call, or a tail call, of a function that is known by name.
    if (!instruction.callees.empty())
      return;
    for (uint64_t target : instruction.targets) {
      if (instructionAt(code, target) || startsCallee(target))
        continue;
      if (target < function.address || target >= end) {
        report("branch-outside", instruction.address,
               fmt::format("{} goes to {:#x}, outside the code from 0x{:x} to 0x{:x}",
                           instruction.mnemonic, static_cast<int64_t>(target), function.address,
                           end));
        continue;
      }
      const Instruction &hit =
          *std::prev(std::ranges::upper_bound(code, target, {}, &Instruction::address));
      report("branch-into-instruction", instruction.address,
             fmt::format("{} goes to 0x{:x}, inside the {} at 0x{:x}", instruction.mnemonic, target,
                         hit.mnemonic, hit.address));
    }
  }

  bool startsCallee(uint64_t address) const {
    return std::ranges::any_of(module.functions, [&](const model::Function &other) {
      return !other.kernel && other.address == address;
    });
  }

  void checkEnd() {
    if (code.empty() && function.kernel)
      report("missing-endpgm", function.address, "the kernel has no code");
    if (code.empty() || !graph.blocks.back().reachable || !fallsThrough(code.back()) ||
        mayNeverReturn(code.back()))
      return;
    report("missing-endpgm", code.back().address,
           fmt::format("control runs off the end of the code after {}, with no {}",
                       code.back().mnemonic,
                       function.kernel ? "s_endpgm" : "s_setpc_b64 or s_endpgm"));
  }

  /// Finds the places from which no path leads to an end. Each has an unconditional backward
  /// branch, at which it is reported.
  void checkWaysOut() {
    std::vector<BlockId> ends;
    for (BlockId id = 0; id < graph.size(); ++id)
      if (graph.blocks[id].leaves || std::ranges::any_of(graph.blocks[id].of(code), halts))
        ends.push_back(id);
    DepthFirstSearch canEnd = searchBackFrom(graph, ends);
    for (BlockId id = 0; id < graph.size(); ++id) {
      const Block &block = graph.blocks[id];
      if (!block.reachable || canEnd.reached(id))
        continue;
      const Instruction &last = code[block.last()];
      if (last.flow == Flow::Branch && !last.conditional && last.targets.front() <= last.address)
        report("endless-loop", last.address,
               fmt::format("{} goes back to 0x{:x}, and no path from there leads to an s_endpgm",
                           last.mnemonic, last.targets.front()));
    }
  }

  /// Reports the first use of the highest register of `file`, if there are only `declared`.
  void checkCount(RegisterFile file, char letter, std::string_view noun, uint32_t declared) {
    const Instruction *worst = nullptr;
    uint32_t needed = declared;
    forEachRange([&](const Instruction &instruction, const model::Registers &range) {
      if (range.file == file && range.first + range.count > needed) {
        needed = range.first + range.count;
        worst = &instruction;
      }
    });
    if (worst)
      report("too-many-registers", worst->address,
             fmt::format("{} uses {}{}, but the kernel declares {}", worst->mnemonic, letter,
                         needed - 1, counted(declared, noun)));
  }

  /// Before gfx10, vcc is the last pair of a wave's SGPRs, which come in eights. Only an HSA code
  /// object is sure to have counted it.
  void checkRoomForVcc(uint32_t declared) {
    const Instruction *user = nullptr;
    uint32_t needed = 2;
    forEachRange([&](const Instruction &instruction, const model::Registers &range) {
      if (range.file == RegisterFile::Sgpr)
        needed = std::max(needed, range.first + range.count + 2);
      if (!user && range.file == RegisterFile::Special && range.first == slots::vccLow)
        user = &instruction;
    });
    if (user && needed - 2 <= declared && needed > (declared + 7) / 8 * 8)
      report("too-many-registers", user->address,
             fmt::format("{} uses vcc, which with s{} makes {} SGPRs, but the kernel declares {}",
                         user->mnemonic, needed - 3, needed, declared));
  }

  void checkRegisterCounts() {
    const model::Resources &declared = function.resources;
    if (!function.kernel)
      return;
    if (!declared.vgprs)
      return diagnostics.note("{}: the file states no register counts, so they are not checked",
                              function.name);
    // From gfx90a on, one count covers both kinds, and the AGPRs follow the VGPRs.
    uint32_t agprs = std::min(declared.agprs.value_or(0), *declared.vgprs);
    checkCount(RegisterFile::Vgpr, 'v', "VGPR",
               *declared.vgprs - (module.arch.starts_with("gfx908") ? 0 : agprs));
    checkCount(RegisterFile::Agpr, 'a', "AGPR", declared.agprs.value_or(*declared.vgprs));
    if (declared.sgprs)
      checkCount(RegisterFile::Sgpr, 's', "SGPR", *declared.sgprs);
    if (declared.sgprs.value_or(0) > 0 && generation < 10 && module.format == "hsa")
      checkRoomForVcc(*declared.sgprs);
  }

  /// Compilers also reach global memory with flat instructions, and count on those in order: before
  /// gfx9 always, and later where the function has no global instruction. So the doubt applies to
  /// code that has both kinds, and to a kernel of which its code object says nothing.
  bool flatMayBeLocal() const {
    bool isUndescribed = module.format == "hsa" && !function.resources.vgprs;
    return std::ranges::any_of(code, [&](const Instruction &instruction) {
      return instruction.mnemonic.starts_with("global_") ||
             (isUndescribed && instruction.mnemonic == "s_endpgm");
    });
  }

  void checkHazards() {
    std::map<uint32_t, Hazard> worst;
    for (const Hazard &hazard : findHazards(code, graph, module.arch))
      if (Hazard &known = worst[hazard.second];
          hazard.needed - hazard.present > known.needed - known.present)
        known = hazard;
    for (const auto &[index, hazard] : worst)
      report("missing-nop", code[index].address, hazard.describe(code));
  }

  /// An unset value may well be harmless, so its use gets only a warning.
  void checkStartState() {
    if (!function.kernel)
      return;
    std::ranges::move(findArgumentOverreads(module, function, code, graph),
                      std::back_inserter(problems));
    for (const model::Problem &use : findUnsetUses(module, function, code, graph))
      diagnostics.warn("{}: {:#x}: {}: {}", function.name, use.address.value_or(0), use.kind,
                       use.reason);
  }

  void checkWaits() {
    if (std::ranges::count(code, "s_set_vgpr_msb", &Instruction::mnemonic) > 0)
      return diagnostics.warn("{}: waits are not checked, since s_set_vgpr_msb renames registers",
                              function.name);
    std::optional<std::vector<EarlyUse>> uses =
        findEarlyUses(code, graph, WaitRules(module.arch, flatMayBeLocal()));
    if (!uses)
      return diagnostics.damage(
          "{}: waits are not checked, since too many loads stay in flight for too long",
          function.name);
    for (const EarlyUse &use : *uses)
      report(
          "missing-wait", code[use.instruction].address,
          fmt::format("{} {} {} while the {} at 0x{:x} may still be loading it; put {} before it",
                      code[use.instruction].mnemonic, use.overwrites ? "overwrites" : "reads",
                      slotName(use.slot), code[use.load].mnemonic, code[use.load].address,
                      spellWait(use.counter, use.enough, generation)));
  }

  const model::Module &module;
  const model::Function &function;
  Code code;
  FlowGraph graph;
  unsigned generation;
  const Diagnostics &diagnostics;
  std::vector<model::Problem> problems;
};

} // namespace

std::vector<model::Problem> checkCode(const model::Module &module, const model::Function &function,
                                      Code code, const Diagnostics &diagnostics) {
  return CodeChecker(module, function, code, diagnostics).run();
}

} // namespace kloupe::analysis
