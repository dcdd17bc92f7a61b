// A cubin marks its spills. AMD's files only count them, so there a spill is taken to be an access
// of a fixed slot of scratch that is both stored and reloaded. Compilers put such slots above the
// private arrays, whose elements are mostly reached through a register.
#include "analysis/spills.h"

#include "model/amd_operands.h"

#include <algorithm>
#include <map>
#include <set>

namespace kloupe::analysis {
namespace {

using model::Access;
using model::AmdOperand;
using model::AmdOperands;
using model::Instruction;

/// The value that a move shortly before `index` gave the SGPR. The stack and frame pointers are 0.
std::optional<int64_t> fixedValueOf(const AmdOperand &operand, Code code, uint32_t index) {
  constexpr uint32_t reach = 8, stackPointer = 32, framePointer = 33;
  if (!operand.isIn(model::RegisterFile::Sgpr))
    return operand.isConstant() ? static_cast<int32_t>(operand.value) : 0;
  for (uint32_t at = index; at-- > 0 && index - at <= reach;) {
    const AmdOperands *earlier = code[at].amd.get();
    if (!earlier || !earlier->result.overlaps(operand))
      continue;
    if (earlier->name == "s_movk_i32")
      return static_cast<int16_t>(earlier->immediate);
    if (earlier->name == "s_mov_b32" && earlier->sources[0].isConstant())
      return static_cast<int32_t>(earlier->sources[0].value);
    return std::nullopt;
  }
  if (operand.first == stackPointer || operand.first == framePointer)
    return 0;
  return std::nullopt;
}

struct ScratchAccess {
  uint32_t instruction;
  bool isLoad;
  int64_t firstWord;
  uint32_t words;
};

class AmdSpills {
public:
  AmdSpills(const model::Function &owner, Code instructions, Spills &result)
      : resources(owner.resources), code(instructions), spills(result) {}

  void findInScratch() {
    std::vector<ScratchAccess> fixed;
    for (uint32_t index = 0; index < code.size(); ++index)
      classify(index, fixed);
    std::set<int64_t> slots = spillSlots(fixed);
    for (const ScratchAccess &access : fixed) {
      if (slots.contains(access.firstWord))
        spills.all.push_back({access.instruction, access.isLoad});
      else
        ++spills.arrayAccesses;
    }
  }

  void findInLanes() {
    std::set<std::pair<uint16_t, uint64_t>> lanes;
    for (std::string_view name : {"v_writelane_b32", "v_readlane_b32"})
      for (uint32_t index = 0; index < code.size(); ++index) {
        const AmdOperands *move = code[index].amd.get();
        if (!move || move->name != name || !move->sources[1].isConstant())
          continue;
        bool isReload = name == "v_readlane_b32";
        std::pair lane((isReload ? move->sources[0] : move->result).first, move->sources[1].value);
        if (!isReload)
          lanes.insert(lane);
        if (lanes.contains(lane))
          spills.all.push_back({index, isReload, true});
      }
  }

private:
  void classify(uint32_t index, std::vector<ScratchAccess> &fixed) {
    const Instruction &instruction = code[index];
    if (!instruction.amd ||
        (instruction.access != Access::Load && instruction.access != Access::Store))
      return;
    const model::AmdMemoryOperands &memory = instruction.amd->memory;
    bool isBuffer = instruction.amd->encoding == model::AmdEncoding::Buffer;
    if (isBuffer ? memory.hasIndex || memory.address64 : instruction.space != model::Space::Private)
      return;
    bool isIndexed = isBuffer ? memory.hasOffset : static_cast<bool>(memory.address);
    std::optional<int64_t> base =
        isIndexed ? std::nullopt
                  : fixedValueOf(isBuffer ? memory.scalarOffset : memory.base, code, index);
    if (!base) {
      ++spills.arrayAccesses;
      return;
    }
    // A buffer's scalar offset counts the bytes of all lanes.
    int64_t offset = memory.offset + (isBuffer ? *base / resources.waveSize.value_or(64) : *base);
    bool isLoad = instruction.access == Access::Load;
    fixed.push_back(
        {index, isLoad, offset / 4, (isLoad ? instruction.amd->result : memory.data[0]).count});
  }

  /// From the top of the frame down to the first word that must be part of an array.
  std::set<int64_t> spillSlots(const std::vector<ScratchAccess> &fixed) const {
    constexpr unsigned stored = 1, loaded = 2;
    std::map<int64_t, unsigned, std::greater<>> uses;
    for (const ScratchAccess &access : fixed)
      for (int64_t word = access.firstWord; word < access.firstWord + access.words; ++word)
        uses[word] |= access.isLoad ? loaded : stored;
    std::set<int64_t> slots;
    for (auto [word, use] : uses) {
      bool isArray = spills.arrayAccesses > 0 && use != (stored | loaded);
      if (isArray || slots.size() >= resources.vgprSpills.value_or(UINT32_MAX))
        break;
      slots.insert(word);
    }
    return slots;
  }

  const model::Resources &resources;
  Code code;
  Spills &spills;
};

} // namespace

bool Spills::needsOperands(const model::Module &module) {
  return module.isa == model::Isa::Amdgcn &&
         std::ranges::any_of(module.functions, [](const model::Function &function) {
           return function.resources.scratchBytes > 0U || function.resources.sgprSpills > 0U;
         });
}

Spills::Spills(const model::Module &module, const model::Function &function, Code code) {
  if (module.isa == model::Isa::Sass) {
    for (uint32_t index = 0; index < code.size(); ++index) {
      if (std::ranges::binary_search(function.spills, code[index].address))
        all.push_back({index, code[index].access == Access::Load});
      else if (code[index].space == model::Space::Private)
        ++arrayAccesses;
    }
  } else if (module.isa == model::Isa::Amdgcn) {
    AmdSpills finder(function, code, *this);
    if (function.resources.scratchBytes > 0U)
      finder.findInScratch();
    if (function.resources.sgprSpills > 0U)
      finder.findInLanes();
    std::ranges::sort(all, {}, &Spill::instruction);
  }
}

bool Spills::includes(uint32_t instruction) const {
  return std::ranges::binary_search(all, instruction, {}, &Spill::instruction);
}

} // namespace kloupe::analysis
