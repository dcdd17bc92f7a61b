#include "profile/access_counter.h"

#include "support/lanes.h"

#include <algorithm>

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

/// How many addresses come with each access of a warp.
unsigned widthOf(unsigned lanes) { return lanes <= maxLanes / 2 ? maxLanes / 2 : maxLanes; }

/// The lanes whose addresses lie in the object.
[[gnu::always_inline]] inline uint64_t lanesIn(const engine::abi::Object &object,
                                               const uint64_t *addresses, unsigned lanes) {
  uint64_t inside = 0;
  for (size_t lane = 0; lane < lanes; ++lane)
    inside |= uint64_t{addresses[lane] - object.address < object.size} << lane;
  return inside;
}

} // namespace

template <unsigned lanes, bool isLocal>
[[gnu::always_inline]] inline void AccessCounter::count(AccessCounter &counter, Counted &probe,
                                                        uint32_t warp) {
  const Request &request = probe.request;
  Pattern &pattern = probe.pattern;
  if (!pattern.fits<lanes>(request, isLocal)) [[unlikely]]
    pattern.learn(counter.rules, request, isLocal, lanes);

  Counts &counts = probe.sum.counts;
  const uint64_t active = std::popcount(request.active), bytes = active * request.size;
  LocalCost cost = pattern.cost;
  if constexpr (isLocal) {
    ++counts[Count::LocalRequests];
    counts[Count::LocalPasses] += cost.passes;
    counts[Count::FewestLocalPasses] += cost.fewestPasses;
    counts[Count::LocalBytes] += bytes;
  } else {
    const uint64_t lowest = pattern.lowestOf(request);
    counter.touched.add(lowest, pattern.spans());
    const GlobalCost sectors = pattern.globalCostAt(counter.rules, lowest);
    cost = {sectors.sectors, sectors.fewestSectors};
    ++counts[Count::GlobalRequests];
    counts[Count::GlobalSectors] += sectors.sectors;
    counts[Count::FewestGlobalSectors] += sectors.fewestSectors;
    counts[Count::GlobalCacheLines] += sectors.lines;
    counts[Count::GlobalBytesRead] += request.reads ? bytes : 0;
    counts[Count::GlobalBytesWritten] += request.writes ? bytes : 0;
  }
  if (request.isAtomic()) {
    counts[Count::Atomics] += active;
    counts[Count::ContendedAtomics] += pattern.contending;
  }
  if (probe.sum.worst.isBetterThan(cost.passes - cost.fewestPasses, counter.group.index, warp))
      [[unlikely]]
    counter.keep(probe.sum.worst, warp, request, isLocal, cost);
}

template <bool isLocal> AccessCounter::CountRequest *AccessCounter::chooseCount(unsigned lanes) {
  return widthOf(lanes) != maxLanes ? Widest<count<maxLanes / 2, isLocal>>::choose()
                                    : Widest<count<maxLanes, isLocal>>::choose();
}

AccessCounter::AccessCounter(engine::Group &owner, const engine::CountingPlan &described,
                             const Rules &chosen, unsigned warpSize)
    : group(owner), plan(described), rules(chosen), warpLanes(warpSize),
      countGlobal(chooseCount<false>(warpSize)), countLocal(chooseCount<true>(warpSize)),
      probes(plan.probes.size()) {}

AccessCounter::Counted &AccessCounter::begin(uint32_t number) {
  Counted &probe = *(probes[number] = std::make_unique<Counted>());
  const engine::MemoryUse &use = probe.use = plan.probes[number].use;
  probe.request = {0, nullptr, use.size, use.reads, use.writes, use.isTile};
  if (use.size != 0 && rules.pieceOf(use) == use.size)
    probe.countWhole = use.space == Space::Global  ? countGlobal
                       : use.space == Space::Local ? countLocal
                                                   : nullptr;
  return probe;
}

void AccessCounter::addInPieces(Counted &probe, uint32_t warp, uint64_t active,
                                const uint64_t *addresses) {
  const engine::MemoryUse &use = probe.use;
  uint64_t global = use.space == Space::Global ? active : 0;
  uint64_t local = use.space == Space::Local ? active : 0;
  for (uint64_t rest = use.space ? 0 : active; rest != 0;) {
    const engine::abi::Object &object = group.locate(addresses[std::countr_zero(rest)]).object;
    const uint64_t same = (Widest<lanesIn>::choose()(object, addresses, warpLanes) | -rest) & rest;
    global |= object.space == Space::Global ? same : 0;
    local |= object.space == Space::Local ? same : 0;
    rest &= ~same;
  }

  const unsigned piece = rules.pieceOf(use);
  Request &request = probe.request;
  std::array<uint64_t, maxLanes> moved;
  for (unsigned done = 0; done < use.size && (global | local) != 0; done += piece) {
    if (done != 0)
      std::transform(addresses, addresses + widthOf(warpLanes), moved.begin(),
                     [done](uint64_t address) { return address + done; });
    request.addresses = done == 0 ? addresses : moved.data();
    request.size = std::min(piece, use.size - done);
    if ((request.active = global) != 0)
      countGlobal(*this, probe, warp);
    if ((request.active = local) != 0)
      countLocal(*this, probe, warp);
  }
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
