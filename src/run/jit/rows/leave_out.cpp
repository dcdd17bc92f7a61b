// What rows cannot do is often on a path that is seldom taken, such as a printf after a failed
// test. So such a kernel still has a quick form, which gives up if it ever gets there.
#include "device/service.h"
#include "jit/instrument/instrument.h"
#include "jit/rows/rows.h"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kloupe::engine::rows {

using namespace llvm;

namespace {

bool runsInRows(const Build &build, const Site &site) {
  const uint32_t subGroupSize = build.info.subGroupSize.value_or(build.variant.subGroupSize);
  if (site.party != Party::Group && (site.party == Party::Ready || !isPowerOf2_32(subGroupSize) ||
                                     subGroupSize < build.variant.rowLanes))
    return false;
  switch (site.operation) {
  case Operation::Barrier:
  case Operation::ImageRead:
  case Operation::ImageWrite:
  case Operation::ImageQuery:
  case Operation::SpaceOf:
    return true;
  case Operation::Meet:
    return !site.service->usage().read && !site.service->usage().changed();
  default:
    return isCollective(site.operation);
  }
}

void leaveOutServices(Build &build) {
  for (Instruction *instruction : instructionsOf(*build.item)) {
    if (markerOf(instruction) == Marker::Leave) {
      instruction->eraseFromParent();
      continue;
    }
    if (markerOf(instruction) != Marker::Service)
      continue;
    const uint32_t number = constantArgument(*cast<CallInst>(instruction), 0);
    Site &site = build.info.sites[number];
    // The race check counts on all work-items of a group passing the same barriers.
    if (site.party == Party::Group)
      site.key = 0;
    if (runsInRows(build, site))
      continue;
    Builder builder(instruction);
    // Without the order that a fence gives, there are only more doubts.
    if (site.operation != Operation::Fence)
      giveUpIf(build, builder, builder.getTrue(),
               site.operation == Operation::Stopped ? number : 0);
    if (!instruction->use_empty())
      instruction->replaceAllUsesWith(Constant::getNullValue(instruction->getType()));
    instruction->eraseFromParent();
  }
  KernelInfo &info = build.info;
  info.prints = info.dependsOnOrder = info.waitsForGroups = info.freesMemory = false;
}

/// Null unless it is always the same variable or argument.
const Value *targetOf(const Instruction &atomic) {
  const Value *pointer = getLoadStorePointerOperand(&atomic);
  SmallVector<const Value *> roots;
  getUnderlyingObjects(pointer ? pointer : atomic.getOperand(0), roots, nullptr, /*MaxLookup=*/0);
  return roots.size() == 1 && isa<GlobalVariable>(roots.front()) ? roots.front() : nullptr;
}

/// A row makes an atomic lane by lane. That is the order of the exact form if each work-item makes
/// just one on that memory, all at the same place.
void leaveOutAtomics(Build &build) {
  CycleInfo cycles;
  cycles.compute(*build.item);
  DenseMap<const Value *, unsigned> counts;
  SmallVector<std::pair<Instruction *, bool>> ordered;
  for (Instruction *instruction : instructionsOf(*build.item)) {
    if (!instruction->isAtomic() || isa<FenceInst>(instruction))
      continue;
    ++counts[targetOf(*instruction)];
    if (showsOrder(*instruction))
      ordered.emplace_back(instruction, cycles.getCycle(instruction->getParent()) != nullptr);
  }
  for (const auto &[atomic, repeats] : ordered) {
    if (!repeats && !counts.contains(nullptr) && counts[targetOf(*atomic)] == 1)
      continue;
    Builder builder(atomic);
    giveUpIf(build, builder, builder.getTrue());
  }
}

} // namespace

void leaveOutTheRest(Build &build) {
  leaveOutServices(build);
  leaveOutAtomics(build);
}

} // namespace kloupe::engine::rows
