#include "analysis/verify/start_checks.h"

#include "analysis/register_set.h"
#include "formats/amd/layout.h"
#include "formats/amd/start_state.h"
#include "model/amd_operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

namespace kloupe::analysis {
namespace {

using model::AmdOperand;
using model::AmdOperands;
using model::Instruction;
using model::RegisterFile;

std::optional<uint32_t> slotOf(const AmdOperand &operand, uint32_t word = 0) {
  std::optional<uint32_t> slot;
  if (operand.kind == AmdOperand::Kind::Register && word < operand.count)
    forEachSlot({{operand.file, operand.first + word}}, [&](uint32_t found) { slot = found; });
  return slot;
}

bool isCopy(const AmdOperands &operation) {
  constexpr std::string_view copies[] = {
      "s_mov_b32",         "s_mov_b64",          "v_mov_b32",           "v_mov_b64",
      "v_accvgpr_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_readfirstlane_b32"};
  return std::ranges::count(copies, operation.name) > 0 && !operation.sdwa &&
         operation.dpp.kind == model::AmdDpp::Kind::None;
}

/// The registers that, on every path, still hold what some registers held at the start, or a copy.
class Inheritance {
public:
  Inheritance(Code instructions, const FlowGraph &flow, const RegisterSet &atEntry)
      : code(instructions), graph(flow), atStart(flow.size(), RegisterSet().set()) {
    atStart.front() = atEntry;
    std::set<BlockId> pending(graph.order.begin(), graph.order.end());
    while (!pending.empty()) {
      BlockId id = pending.extract(pending.begin()).value();
      RegisterSet held = atStart[id];
      for (const Instruction &instruction : graph.blocks[id].of(code))
        step(held, instruction);
      for (BlockId successor : graph.blocks[id].successors)
        if ((atStart[successor] & ~held).any()) {
          atStart[successor] &= held;
          pending.insert(successor);
        }
    }
  }

  /// Calls `visit(index, block, held)` before each reachable instruction that has operands.
  template <typename Visit> void forEach(const Visit &visit) const {
    for (BlockId id : graph.order) {
      RegisterSet held = atStart[id];
      for (uint32_t index = graph.blocks[id].first; index < graph.blocks[id].end; ++index) {
        if (code[index].amd)
          visit(index, graph.blocks[id], held);
        step(held, code[index]);
      }
    }
  }

private:
  static void step(RegisterSet &held, const Instruction &instruction) {
    const AmdOperands *operation = instruction.amd.get();
    // These may write any register.
    if (!operation || instruction.flow == model::Flow::Call ||
        operation->name.find("movrel") != std::string::npos ||
        operation->name == "s_set_gpr_idx_on" || operation->name == "s_set_vgpr_msb") {
      held.reset();
      return;
    }
    const RegisterSet before = held;
    forEachSlot(instruction.writes, [&](uint32_t slot) { held.reset(slot); });
    for (; operation; operation = operation->dual.get())
      for (uint32_t word = 0; isCopy(*operation) && word < operation->result.count; ++word)
        if (auto from = slotOf(operation->sources[0], word), to = slotOf(operation->result, word);
            from && to)
          held[*to] = before[*from];
  }

  Code code;
  const FlowGraph &graph;
  std::vector<RegisterSet> atStart;
};

RegisterSet unsetAtEntry(const model::Module &module, const model::Function &kernel,
                         const formats::amd::StartState &start) {
  using namespace formats::amd;
  RegisterSet set;
  uint64_t rsrc2 = Layout::of(module)->at(kernel).value(Setting::Rsrc2).value_or(0);
  for (uint32_t sgpr = 0; sgpr < findGpu(module.arch)->userSgprs(rsrc2); ++sgpr)
    set.set(sgpr);
  for (const StartRegisters &each : start.sgprs)
    forEachSlot({{RegisterFile::Sgpr, each.first, each.count}},
                [&](uint32_t slot) { set.set(slot); });
  // A kernel that makes calls adds its scratch offset to the descriptor, even if it gets none.
  if (std::ranges::count(start.sgprs, StartValue::ScratchDescriptor, &StartRegisters::value) > 0 &&
      (rsrc2 & 1) == 0)
    set.set(findGpu(module.arch)->userSgprs(rsrc2) + std::popcount(rsrc2 >> 7 & 15));
  for (uint32_t vgpr = 0; vgpr < (start.packsLocalIds ? 1 : start.localIds); ++vgpr)
    set.set(slots::firstVgpr + vgpr);
  return ~set;
}

/// Compilers feed these a register of which they need no bit, or only some lanes.
bool mayIgnoreSource(const AmdOperands &operation) {
  constexpr std::string_view kinds[] = {"_and",   "_or",     "_xor",     "_bfi_",  "_bitop",
                                        "select", "cndmask", "_perm",    "_pack_", "_pk",
                                        "lane",   "align",   "_mad_u64", "_mov_"};
  return isCopy(operation) || operation.sdwa || std::ranges::any_of(kinds, [&](auto part) {
           return operation.name.find(part) != std::string::npos;
         });
}

/// An address needs all its words; of another operand, one that is set may be all that matters.
std::optional<uint32_t> unsetSlotUsed(const Instruction &instruction, const RegisterSet &unset) {
  std::optional<uint32_t> found;
  auto consider = [&](const AmdOperand &operand, bool needsAll) {
    uint32_t count = 0;
    std::optional<uint32_t> first;
    for (uint32_t word = operand.count; word-- > 0;)
      if (std::optional<uint32_t> slot = slotOf(operand, word); slot && unset[*slot]) {
        ++count;
        first = slot;
      }
    if (!found && (needsAll || count == operand.count))
      found = first;
  };
  const AmdOperands &whole = *instruction.amd;
  for (const AmdOperands *operation = &whole; operation; operation = operation->dual.get())
    if (!mayIgnoreSource(*operation)) {
      for (const AmdOperand &source : operation->sources)
        consider(source, false);
      if (operation->name.find("mac_") != std::string::npos)
        consider(operation->result, false);
    }
  bool isImage = whole.encoding == model::AmdEncoding::Image;
  if (instruction.access == model::Access::None)
    return found;
  consider(whole.memory.base, true);
  consider(whole.memory.scalarOffset, true);
  consider(whole.memory.address, !isImage);
  bool maySpill = instruction.space == model::Space::Private ||
                  (whole.encoding == model::AmdEncoding::Buffer && !whole.memory.address);
  if (!maySpill)
    consider(whole.memory.data[0], false);
  return found;
}

/// Follows the copies within the block back to the register that was never set.
uint32_t originOf(uint32_t slot, Code before) {
  for (auto earlier = before.rbegin(); earlier != before.rend(); ++earlier)
    for (const AmdOperands *copy = earlier->amd.get(); copy; copy = copy->dual.get())
      if (std::optional<uint32_t> to = slotOf(copy->result);
          isCopy(*copy) && to && slot - *to < copy->result.count)
        slot = slotOf(copy->sources[0], slot - *to).value_or(slot);
  return slot;
}

} // namespace

std::vector<model::Problem> findUnsetUses(const model::Module &module,
                                          const model::Function &kernel, Code code,
                                          const FlowGraph &graph) {
  std::vector<model::Problem> problems;
  std::optional<formats::amd::StartState> start = formats::amd::startStateOf(module, kernel);
  if (!start || code.empty() || graph.hasUnknownTargets)
    return problems;
  RegisterSet reported;
  Inheritance(code, graph, unsetAtEntry(module, kernel, *start))
      .forEach([&](uint32_t index, const Block &block, const RegisterSet &unset) {
        std::optional<uint32_t> slot = unsetSlotUsed(code[index], unset & ~reported);
        if (!slot)
          return;
        reported.set(*slot);
        uint32_t origin = originOf(*slot, code.subspan(block.first, index - block.first));
        problems.push_back(
            {"unset-register", kernel.name, code[index].address,
             fmt::format("{} uses {}{}, which no path sets", code[index].mnemonic, slotName(*slot),
                         origin == *slot ? "" : ", a copy of " + slotName(origin))});
      });
  return problems;
}

std::vector<model::Problem> findArgumentOverreads(const model::Module &module,
                                                  const model::Function &kernel, Code code,
                                                  const FlowGraph &graph) {
  using formats::amd::StartRegisters;
  std::vector<model::Problem> problems;
  std::optional<formats::amd::StartState> start = formats::amd::startStateOf(module, kernel);
  // Before code object version 3, the size may leave out the hidden arguments.
  bool isCounted = start && !formats::amd::Layout::of(module)->at(kernel).descriptor.empty();
  uint64_t size = isCounted ? kernel.resources.argumentBytes.value_or(0) : 0;
  if (!start || size == 0 || code.empty() || graph.hasUnknownTargets)
    return problems;
  auto pointer =
      std::ranges::find(start->sgprs, formats::amd::StartValue::Arguments, &StartRegisters::value);
  if (pointer == start->sgprs.end())
    return problems;
  Inheritance(code, graph, RegisterSet().set(pointer->first))
      .forEach([&](uint32_t index, const Block &, const RegisterSet &lowWords) {
        const AmdOperands &load = *code[index].amd;
        const model::AmdMemoryOperands &memory = load.memory;
        std::optional<uint32_t> base = slotOf(memory.base);
        if (!load.name.starts_with("s_load_") || !base || !lowWords[*base] ||
            slotOf(memory.scalarOffset) || static_cast<uint64_t>(memory.offset) < size)
          return;
        problems.push_back(
            {"past-arguments", kernel.name, code[index].address,
             fmt::format("{} reads at offset {} of the arguments, which have {} bytes",
                         code[index].mnemonic, memory.offset, size)});
      });
  return problems;
}

} // namespace kloupe::analysis
