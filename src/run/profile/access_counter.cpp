#include "profile/access_counter.h"

#include "support/lanes.h"

namespace kloupe::profile {
namespace {

using engine::Space;
using engine::TypeInfo;

void describeRows(Sample &sample, const engine::KernelInfo &info, uint32_t variable) {
  const TypeInfo *row = &info.types[info.variables[variable].type];
  unsigned dimensions = 1;
  for (;
       row->kind == TypeInfo::Kind::Array && info.types[row->element].kind == TypeInfo::Kind::Array;
       ++dimensions)
    row = &info.types[row->element];
  if (dimensions < 2)
    return;
  sample.rowLength = row->count;
  sample.elementSize = info.types[row->element].size;
  sample.elementType = info.types[row->element].name;
}

/// Whether the offsets from the first address were the same already.
template <unsigned lanes>
[[gnu::always_inline]] inline bool
takeOffsets(uint64_t *__restrict offsets, const uint64_t *__restrict masks,
            const uint64_t *__restrict addresses, uint64_t first) {
  uint64_t differs = 0;
  for (size_t lane = 0; lane < lanes; ++lane)
    differs |= ((addresses[lane] - first) & masks[lane]) ^ offsets[lane];
  if (differs == 0)
    return true;
  for (size_t lane = 0; lane < lanes; ++lane)
    offsets[lane] = (addresses[lane] - first) & masks[lane];
  return false;
}

/// The lanes that lead to global memory, and those that lead to local memory.
[[gnu::always_inline]] inline std::pair<uint64_t, uint64_t>
splitBySpace(engine::Group &group, uint64_t active, const uint64_t *addresses, unsigned lanes) {
  uint64_t global = 0, local = 0;
  while (active != 0) {
    const engine::abi::Object &object = group.locate(addresses[std::countr_zero(active)]).object;
    uint64_t same = active & -active;
    for (size_t lane = 0; lane < lanes; ++lane)
      same |= uint64_t{addresses[lane] - object.address < object.size} << lane;
    global |= object.space == Space::Global ? same & active : 0;
    local |= object.space == Space::Local ? same & active : 0;
    active &= ~same;
  }
  return {global, local};
}

} // namespace

[[gnu::always_inline]] inline LocalCost
AccessCounter::countGlobal(Counted &probe, const Request &request, uint64_t first) {
  Pattern &pattern = probe.pattern;
  const uint64_t lowest = (first + pattern.toLowest) & Footprint::addressMask;
  touched.add(lowest, pattern.footprint.spans());
  const size_t phase = lowest & (rules.lineBytes - 1);
  if (!pattern.isKnown[phase]) {
    pattern.isKnown[phase] = true;
    pattern.globalCosts[phase] = globalCost(rules, lowest, pattern.footprint.spans());
  }
  const GlobalCost cost = pattern.globalCosts[phase];
  const uint64_t bytes = uint64_t{request.size} * std::popcount(request.active);
  Counts &counts = probe.sum.counts;
  ++counts[Count::GlobalRequests];
  counts[Count::GlobalSectors] += cost.sectors;
  counts[Count::FewestGlobalSectors] += cost.fewestSectors;
  counts[Count::GlobalCacheLines] += cost.lines;
  counts[Count::GlobalBytesRead] += request.reads ? bytes : 0;
  counts[Count::GlobalBytesWritten] += request.writes ? bytes : 0;
  return {cost.sectors, cost.fewestSectors};
}

template <unsigned lanes>
[[gnu::always_inline]] inline void AccessCounter::count(Counted &probe, uint32_t warp,
                                                        const Request &request, bool isLocal) {
  Pattern &pattern = probe.pattern;
  const uint64_t first = request.addresses[std::countr_zero(request.active)];
  const uint32_t kind = request.size << 8 | (isLocal ? 1 + first % bankBytes : 0);
  const bool hasOtherLanes = pattern.active != request.active;
  if (hasOtherLanes)
    for (size_t lane = 0; lane < lanes; ++lane)
      pattern.masks[lane] = -(request.active >> lane & 1);
  if (!takeOffsets<lanes>(pattern.offsets.data(), pattern.masks.data(), request.addresses, first) ||
      hasOtherLanes || kind != pattern.kind) {
    pattern.active = request.active;
    pattern.kind = kind;
    if (!isLocal || request.isAtomic())
      pattern.footprint.find(request);
    if (isLocal) {
      pattern.cost = localCost(rules, request);
    } else {
      pattern.isKnown.reset();
      pattern.toLowest = pattern.footprint.lowest - first;
    }
  }

  Counts &counts = probe.sum.counts;
  const LocalCost cost = isLocal ? pattern.cost : countGlobal(probe, request, first);
  const uint64_t active = std::popcount(request.active);
  if (isLocal) {
    ++counts[Count::LocalRequests];
    counts[Count::LocalPasses] += cost.passes;
    counts[Count::FewestLocalPasses] += cost.fewestPasses;
    counts[Count::LocalBytes] += active * request.size;
  }
  if (request.isAtomic()) {
    counts[Count::Atomics] += active;
    counts[Count::ContendedAtomics] += pattern.footprint.repeats;
  }
  if (probe.sum.worst.isBetterThan(cost.passes - cost.fewestPasses, group.index, warp))
    keep(probe.sum.worst, warp, request, isLocal, cost);
}

template <unsigned lanes>
[[gnu::always_inline]] inline void
AccessCounter::addRequests(AccessCounter &counter, uint32_t number, uint32_t warp, uint64_t active,
                           const uint64_t *addresses) {
  Counted &probe = counter.probes[number] ? *counter.probes[number] : counter.begin(number);
  const engine::MemoryUse &use = probe.use;
  const auto [global, local] = use.space ? std::pair(use.space == Space::Global ? active : 0,
                                                     use.space == Space::Local ? active : 0)
                                         : splitBySpace(counter.group, active, addresses, lanes);
  Request request{global, addresses, probe.piece, use.reads, use.writes, use.isTile};
  std::array<uint64_t, lanes> moved;
  for (unsigned done = 0;;) {
    if ((request.active = global) != 0)
      counter.count<lanes>(probe, warp, request, false);
    if ((request.active = local) != 0)
      counter.count<lanes>(probe, warp, request, true);
    if ((done += probe.piece) >= use.size)
      return;
    for (size_t lane = 0; lane < lanes; ++lane)
      moved[lane] = addresses[lane] + done;
    request.addresses = moved.data();
    request.size = std::min(probe.piece, use.size - done);
  }
}

AccessCounter::AccessCounter(engine::Group &owner, const engine::CountingPlan &described,
                             const Rules &chosen, unsigned warpSize)
    : group(owner), plan(described), rules(chosen), warpLanes(warpSize),
      addWidely(warpSize <= maxLanes / 2 ? Widest<addRequests<maxLanes / 2>>::choose()
                                         : Widest<addRequests<maxLanes>>::choose()),
      probes(plan.probes.size()) {}

AccessCounter::Counted &AccessCounter::begin(uint32_t probe) {
  const engine::MemoryUse &use = plan.probes[probe].use;
  return *(probes[probe] = std::make_unique<Counted>(use, rules.pieceOf(use)));
}

void AccessCounter::keep(Sample &worst, uint32_t warp, const Request &request, bool isLocal,
                         LocalCost cost) {
  const engine::abi::Object &object =
      group.locate(request.addresses[std::countr_zero(request.active)]).object;
  worst = {isLocal,           request.reads, request.writes, request.size, cost.passes,
           cost.fewestPasses, cost.deepest,  group.index,    warp};
  worst.offsets.resize(warpLanes);
  forEachLane(request.active, [&](unsigned lane) {
    worst.offsets[lane] = static_cast<int64_t>(request.addresses[lane] - object.address);
  });
  worst.phase = object.address % (isLocal ? rules.banks * bankBytes : rules.lineBytes);
  worst.object = group.reporter.explainer.nameOf(object);
  if (object.variable < group.info.variables.size())
    describeRows(worst, group.info, object.variable);
}

Access AccessCounter::take(uint32_t probe) {
  return probes[probe] ? std::move(probes[probe]->sum) : Access();
}

} // namespace kloupe::profile
