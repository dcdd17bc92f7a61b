#include "front/amd/memory/scalar_loads.h"

#include "front/amd/execute/links.h"
#include "front/amd/execute/waits.h"
#include "front/amd/load/dispatch.h"
#include "front/amd/memory/port.h"

namespace kloupe::amd {
namespace {

/// What Link::sources hold. Its constants are joined with the offset, and added to it.
enum Source : uint8_t { Base, Offset };

[[gnu::always_inline]] inline const uint8_t *bytesAt(Machine &machine, uint64_t address,
                                                     unsigned size) {
  if (address >= sharedAperture || !machine.dispatch.constantArguments.empty())
    return nullptr;
  if (const Block *block = machine.dispatch.blockAt(address))
    return address - block->address + size <= block->bytes.size()
               ? &block->bytes[address - block->address]
               : nullptr;
  const Window *window = windowAt(machine, address);
  if (!window || window->needsScreen || window->mayBeUnset ||
      address - window->start + size > window->size)
    return nullptr;
  return window->object->data + (address - window->start);
}

template <size_t words>
const Link *runLoad(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  const size_t base = link->sources[Base], offset = link->sources[Offset];
  const uint64_t address = scalarAt<64>(wave.scalars, base) +
                           (wave.scalars[offset] | link->constants[0]) + link->constants[1];
  machine.current = &machine.steps[link->step];
  const uint8_t *bytes = (scalarAt<64>(wave.scalarUnset, base) | wave.scalarUnset[offset]) == 0
                             ? bytesAt(machine, address & ~uint64_t{3}, 4 * words)
                             : nullptr;
  if (!bytes) [[unlikely]]
    [[clang::musttail]] return links::call(link, wave, exec, machine);
  std::memcpy(&wave.scalars[link->result], bytes, 4 * words);
  std::memset(&wave.scalarUnset[link->result], 0, 4 * words);
  wave.hasLoaded = true;
  issue(machine, *machine.current, machine.allLanes);
  KLOUPE_FOLLOW(link + 1);
}

} // namespace

void linkScalarLoad(const Step &step, Link &link) {
  const Transfer &transfer = step.transfer;
  const Operand &result = transfer.result, &offset = transfer.scalarOffset;
  if (transfer.addressing != Transfer::Addressing::Scalar ||
      transfer.access != model::Access::Load || !result.isScalar() ||
      result.index + result.count > place::exec || transfer.bytes != 4 * result.count ||
      !std::has_single_bit(result.count) || !transfer.base.isScalar() || transfer.base.count != 2 ||
      offset.kind == Operand::Kind::IsZero)
    return;
  link.run = std::array{runLoad<1>, runLoad<2>, runLoad<4>, runLoad<8>, runLoad<16>}.at(
      std::countr_zero(result.count));
  link.sources = {transfer.base.index, offset.isScalar() ? offset.index : place::zero};
  link.constants = {static_cast<int32_t>(offset.isScalar() ? 0 : offset.value),
                    step.operands->memory.offset};
  link.result = result.index;
}

} // namespace kloupe::amd
