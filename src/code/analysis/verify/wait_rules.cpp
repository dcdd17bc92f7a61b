#include "analysis/verify/wait_rules.h"

#include "isa/gcn/traits.h"
#include "model/amd_operands.h"

#include <fmt/core.h>

#include <bit>

namespace kloupe::analysis {
namespace {

using model::AmdEncoding;
using model::Counter;
using model::Instruction;

bool usesSampler(const Instruction &instruction) {
  return instruction.mnemonic.starts_with("image_sample") ||
         instruction.mnemonic.starts_with("image_gather");
}

} // namespace

WaitRules::WaitRules(std::string_view arch, bool flatMayBeLocal)
    : gfx(isa::gcn::generationOf(arch)), flatIsUnordered(flatMayBeLocal && gfx < 10) {}

Counter WaitRules::counterOfResult(const Instruction &instruction) {
  return static_cast<Counter>(std::countr_zero(instruction.counters));
}

Order WaitRules::orderOf(const Instruction &instruction) const {
  const model::AmdOperands *operands = instruction.amd.get();
  if (!operands || instruction.mnemonic.starts_with("s_"))
    return Order::Any;
  if (operands->encoding == AmdEncoding::Ds)
    return operands->memory.gds ? Order::GlobalShare : Order::Local;
  // Invalidating a cache, or writing it back, may overtake the loads before it.
  bool isCacheControl =
      operands->encoding == AmdEncoding::Buffer && instruction.access == model::Access::None;
  bool isFlat = instruction.space == model::Space::Generic;
  return isCacheControl || (isFlat && flatIsUnordered) ? Order::Any : Order::Vector;
}

bool WaitRules::follows(const Instruction &later, Order earlier, Counter counter) const {
  return (later.counters & model::counterBit(counter)) != 0 && earlier != Order::Any &&
         orderOf(later) == earlier;
}

bool WaitRules::landsAfter(const Instruction &later, const Instruction &earlier) const {
  Order order = orderOf(earlier);
  if (later.counters == 0 || counterOfResult(later) != counterOfResult(earlier) ||
      !follows(later, order, counterOfResult(earlier)))
    return false;
  // gfx12 counts vector loads in order, but writes their registers as the data comes.
  return order != Order::Vector || gfx < 10 ||
         (gfx < 12 && usesSampler(later) == usesSampler(earlier));
}

uint32_t WaitRules::capacityOf(Counter counter) const {
  if (counter == Counter::Local)
    return gfx >= 10 ? 63 : 15;
  return gfx >= 9 ? 63 : 15;
}

std::string spellWait(Counter counter, uint32_t count, unsigned generation) {
  using Names = std::array<std::string_view, model::counterCount>;
  constexpr Names combined{"vm", "vs", "vm", "vm", "lgkm", "lgkm", "exp"};
  constexpr Names separate{"load", "store", "sample", "bvh", "ds", "km", "exp"};
  auto index = static_cast<size_t>(counter);
  return generation >= 12 ? fmt::format("s_wait_{}cnt {}", separate.at(index), count)
                          : fmt::format("s_waitcnt {}cnt({})", combined.at(index), count);
}

} // namespace kloupe::analysis
