#include "front/amd/execute/tally.h"

#include "device/counter.h"
#include "device/group.h"
#include "front/amd/load/dispatch.h"
#include "front/amd/memory/transfer.h"

namespace kloupe::amd {
namespace {

engine::Runs &runsOf(const Machine &machine, uint32_t step) {
  return machine.counter->runs[machine.tallies[step].stretch];
}

void enter(Machine &machine, uint32_t step, LaneMask active) {
  runsOf(machine, step).enter(active);
}

void jump(Machine &machine, uint32_t step, LaneMask active) {
  const Step &branch = machine.steps[step];
  const bool jumps =
      (machine.readScalar(branch.operation.sources[1]).bits != 0) == branch.branchesIf;
  runsOf(machine, step).leave(jumps ? active : 0, jumps ? 0 : active);
}

void beginSplit(Machine &machine, uint32_t, LaneMask active) { machine.splitting = active; }

/// A wave that has jumped to the step brings no lanes to split.
void endSplit(Machine &machine, uint32_t step, LaneMask active) {
  const LaneMask before = std::exchange(machine.splitting, 0);
  runsOf(machine, step - 1).leave(before & active, before & ~active);
}

template <auto count>
const Link *runTally(const Link *link, Wave &wave, LaneMask exec, Machine &machine) {
  count(machine, link->step, exec & lowBits(machine.lastLane + 1));
  KLOUPE_FOLLOW(link + 1);
}

} // namespace

std::vector<LinkRun> tallyLinks(std::span<const Tally> tallies, uint32_t step) {
  std::vector<LinkRun> runs;
  if (step != 0 && tallies[step - 1].branch == Tally::Branch::Split)
    runs.push_back(runTally<endSplit>);
  if (step == 0 || tallies[step - 1].stretch != tallies[step].stretch)
    runs.push_back(runTally<enter>);
  if (tallies[step].branch != Tally::Branch::None)
    runs.push_back(tallies[step].branch == Tally::Branch::Jump ? runTally<jump>
                                                               : runTally<beginSplit>);
  return runs;
}

void countAccess(const Machine &machine, const Addresses &addresses) {
  if (machine.tallies[machine.current->index].access == Tally::none)
    return;
  std::array<uint64_t, mostLanes> onDevice{};
  LaneMask lanes = 0;
  const LocalRange *range = nullptr;
  forEachLane(addresses.lanes, [&](unsigned lane) {
    uint64_t address = addresses.at[lane];
    if (address >= privateAperture || machine.dispatch.blockAt(address) ||
        ((addresses.clipped >> lane & 1) != 0 && addresses.inRange[lane] == 0))
      return;
    if (address >= sharedAperture) {
      // One range for all lanes keeps the distances between them, which decide the banks.
      const auto offset = static_cast<int64_t>(address - sharedAperture);
      range = range ? range : &machine.dispatch.localRangeAt(offset);
      address = machine.group.object(range->object).address + (offset - range->offset);
    }
    onDevice[lane] = address;
    lanes |= LaneMask{1} << lane;
  });
  countAccess(machine, machine.current->index, lanes, onDevice.data());
}

void countAccess(const Machine &machine, uint32_t step, LaneMask lanes, const uint64_t *addresses) {
  machine.counter->access(machine.tallies[step].access, machine.group.context.item, lanes,
                          addresses);
}

} // namespace kloupe::amd
