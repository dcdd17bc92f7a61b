#include "isa/host/jump_table.h"

#include <algorithm>

namespace kloupe::isa::host {

using formats::host::Place;
using formats::host::Relocation;

void JumpTables::see(const Step &step) {
  constexpr int64_t aboveOrEqual = 3, above = 7;
  ++count;
  std::optional<Place> target;
  if (!step.references.empty())
    target = step.references.front().target;
  std::optional<int64_t> last = step.immediate(step.inst.getNumOperands() - 1);
  bool indexed = step.reg(step.opcode.starts_with("JMP") ? 2 : 3) != 0;

  if (step.opcode.starts_with("CMP") || step.opcode.starts_with("SUB")) {
    compared = last;
  } else if (step.opcode.starts_with("JCC")) {
    entries.reset();
    if (compared && *compared >= 0 && (last == above || last == aboveOrEqual))
      entries = static_cast<uint64_t>(*compared) + (last == above ? 1 : 0);
    boundedAt = count;
  } else if (step.opcode == "LEA64r" && target) {
    addresses[step.reg(0)] = *target;
  } else if (step.opcode == "MOVSX64rm32") {
    addresses.erase(step.reg(0));
  } else if (step.opcode == "ADD64rr") {
    for (unsigned operand : {1, 2})
      if (auto base = addresses.find(step.reg(operand)); base != addresses.end())
        table = {base->second, true, count};
  } else if (target && indexed && step.opcode.ends_with('m')) {
    table = {*target, false, count};
  }
}

std::optional<Place> JumpTables::entry(uint64_t index) const {
  uint64_t width = table->relative || image.isa == model::Isa::X86 ? 4 : 8;
  Place at{table->place.section, table->place.address + index * width};
  Bytes data = image.bytesAt(at);
  if (data.size() < width)
    return std::nullopt;
  uint64_t value = width == 8 ? data.u64(0, "an entry") : data.read<int32_t>(0, "an entry");
  const auto &relocations = image.sections[at.section].relocations;
  auto found = std::ranges::lower_bound(relocations, at.address, {}, &Relocation::address);
  if (found == relocations.end() || found->address != at.address || !found->target)
    return Place{function.place.section, table->relative ? table->place.address + value : value};
  // A relative entry is relocated from its own place, but counts from the start of the table.
  uint64_t drift = table->relative ? index * width + (image.format == "coff" ? 4 : 0) : 0;
  return Place{found->target->section, found->target->address + found->addend + value - drift};
}

std::vector<uint64_t> JumpTables::targets() const {
  constexpr uint64_t largestTable = 4096;
  if (!table || count - table->seenAt > 3)
    return {};
  bool bounded = entries && count - boundedAt <= 12;
  std::vector<uint64_t> found;
  for (uint64_t index = 0; index < (bounded ? std::min(*entries, largestTable) : largestTable);
       ++index) {
    std::optional<Place> target = entry(index);
    if (target && function.contains(*target))
      found.push_back(target->address);
    else if (!bounded || !target)
      break;
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

} // namespace kloupe::isa::host
