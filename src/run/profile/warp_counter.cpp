// Work-items run one after another, and a GPU runs those of a warp together. So the words that they
// leave are replayed: the lanes that are furthest behind go next, and lanes that reach the same
// stretch go on as one. They thus part at a branch and meet again as early as they can.
#include "profile/warp_counter.h"

#include "device/group.h"

namespace kloupe::profile {
namespace {

using engine::Probe;
using engine::Space;
using engine::TypeInfo;

/// Of one work-item. Past this, its lanes no longer wait for those that are behind.
constexpr size_t mostWords = 1 << 18;

template <typename Visit> void forEachLane(uint64_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1)
    visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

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

} // namespace

WarpCounter::WarpCounter(engine::Group &owner, const engine::CountingPlan &described,
                         const Rules &chosen, unsigned warpSize)
    : group(owner), plan(described), rules(chosen), probes(plan.probes.size()),
      patterns(plan.probes.size()), runs(plan.stretches.size()) {
  lanes = warpSize;
}

void WarpCounter::start() {
  const uint64_t *shape = group.context.localSize;
  workItems += shape[0] * shape[1] * shape[2];
  if (!plan.leavesWords())
    return;
  const uint32_t items = group.context.items;
  words.resize(items);
  for (std::vector<uint64_t> &left : words)
    left.clear();
  warps.resize((items + lanes - 1) / lanes);
  for (uint32_t warp = 0; warp < warps.size(); ++warp)
    warps[warp] = {{0, UINT64_MAX >> (maxLanes - std::min(lanes, items - warp * lanes))}};
}

void WarpCounter::finish() {
  for (uint32_t warp = 0; warp < warps.size(); ++warp)
    if (!warps[warp].empty())
      replay(warp, true);
}

void WarpCounter::join(std::vector<Party> &parties, Party party) {
  auto place = parties.end();
  while (place != parties.begin() && place[-1].stretch < party.stretch)
    --place;
  if (place != parties.begin() && place[-1].stretch == party.stretch)
    place[-1].lanes |= party.lanes;
  else
    parties.insert(place, party);
}

void WarpCounter::replay(uint32_t warp, bool isOver) {
  currentWarp = warp;
  const std::span<std::vector<uint64_t>> own = std::span(words).subspan(
      size_t{warp} * lanes, std::min<size_t>(lanes, words.size() - size_t{warp} * lanes));
  Cursors cursors{};
  Cursors ends{};
  bool isCrowded = false;
  for (size_t lane = 0; lane < own.size(); ++lane) {
    cursors[lane] = own[lane].data();
    ends[lane] = own[lane].data() + own[lane].size();
    isCrowded |= own[lane].size() > mostWords;
  }

  std::vector<Party> &parties = warps[warp];
  std::vector<Party> setAside;
  // Each lane of `sure` has at least `supply` words, which spares looking at them for each stretch.
  uint64_t sure = 0;
  size_t supply = 0;
  while (!parties.empty()) {
    Party party = parties.back();
    const size_t needed = plan.stretches[party.stretch].words;
    uint64_t lacking = 0;
    if (needed > supply || (needed != 0 && (party.lanes & ~sure) != 0)) {
      supply = SIZE_MAX;
      forEachLane(sure = party.lanes, [&](unsigned lane) {
        const size_t left = ends[lane] - cursors[lane];
        lacking |= uint64_t{left < needed} << lane;
        supply = std::min(supply, left);
      });
    }
    if (lacking != 0 && !isOver && !isCrowded)
      break;
    supply -= std::min(supply, needed);
    parties.pop_back();
    if (lacking != 0)
      setAside.push_back({party.stretch, lacking});
    party.lanes &= ~lacking;
    lostLanes |= isCrowded && lacking != 0 && party.lanes != 0;
    if (party.lanes != 0)
      run(party, cursors, parties);
  }
  for (const Party &party : setAside)
    join(parties, party);
  for (size_t lane = 0; lane < own.size(); ++lane)
    own[lane].erase(own[lane].begin(), own[lane].begin() + (cursors[lane] - own[lane].data()));
}

void WarpCounter::run(Party party, Cursors &cursors, std::vector<Party> &parties) {
  const engine::Stretch &stretch = plan.stretches[party.stretch];
  runs[party.stretch].first += std::popcount(party.lanes);
  ++runs[party.stretch].second;
  std::array<uint64_t, maxLanes> addresses;
  uint32_t accesses = stretch.words - stretch.chooses;
  for (uint32_t probe = stretch.firstProbe; accesses != 0; ++probe) {
    if (plan.probes[probe].kind != Probe::Kind::Access)
      continue;
    --accesses;
    uint64_t active = party.lanes;
    forEachLane(party.lanes, [&](unsigned lane) {
      addresses[lane] = *cursors[lane]++;
      active ^= uint64_t{addresses[lane] == 0} << lane;
    });
    access(probe, active, addresses);
  }
  if (!stretch.chooses) {
    if (!stretch.next.empty())
      join(parties, {stretch.next.front(), party.lanes});
    return;
  }
  lanesByWay.assign(stretch.next.size(), 0);
  forEachLane(party.lanes, [&](unsigned lane) {
    lanesByWay[std::min<uint64_t>(*cursors[lane]++, lanesByWay.size() - 1)] |= uint64_t{1} << lane;
  });
  for (size_t way = 0; way < lanesByWay.size(); ++way)
    if (lanesByWay[way] != 0)
      join(parties, {stretch.next[way], lanesByWay[way]});
  if (stretch.endProbe != stretch.firstProbe &&
      plan.probes[stretch.endProbe - 1].kind == Probe::Kind::Branch)
    branch(stretch.endProbe - 1, lanesByWay);
}

void WarpCounter::runStretch(uint32_t stretch, uint64_t active, uint64_t second) {
  runs[stretch].first += std::popcount(active);
  ++runs[stretch].second;
  if (const uint32_t last = plan.stretches[stretch].endProbe - 1;
      plan.probes[last].kind == Probe::Kind::Branch)
    branch(last, std::array{active & ~second, second});
}

void WarpCounter::execute(uint32_t probe, uint64_t active) {
  probes[probe].counts[Count::Executions] += std::popcount(active);
  ++probes[probe].counts[Count::WarpExecutions];
}

void WarpCounter::branch(uint32_t probe, std::span<const uint64_t> ways) {
  ProbeCounts &counted = probes[probe];
  counted.ways.resize(ways.size());
  unsigned taken = 0;
  for (size_t way = 0; way < ways.size(); ++way) {
    counted.ways[way] += std::popcount(ways[way]);
    taken += ways[way] != 0;
  }
  ++counted.counts[Count::Branches];
  counted.counts[Count::DivergentBranches] += taken > 1;
}

void WarpCounter::access(uint32_t probe, uint64_t active, std::span<const uint64_t> addresses) {
  const engine::MemoryUse &use = plan.probes[probe].use;
  uint64_t global = use.space == Space::Global ? active : 0;
  uint64_t local = use.space == Space::Local ? active : 0;
  const engine::abi::Object *object = nullptr;
  forEachLane(use.space ? 0 : active, [&](unsigned lane) {
    if (!object || addresses[lane] - object->address >= object->size)
      object = &group.locate(addresses[lane]).object;
    global |= uint64_t{object->space == Space::Global} << lane;
    local |= uint64_t{object->space == Space::Local} << lane;
  });

  const unsigned piece = rules.pieceOf(use);
  std::array<uint64_t, maxLanes> moved;
  for (unsigned done = 0; done < use.size && (global | local) != 0; done += piece) {
    if (done != 0)
      forEachLane(active, [&](unsigned lane) { moved[lane] = addresses[lane] + done; });
    Request request{global,
                    done == 0 ? addresses : moved,
                    std::min(piece, use.size - done),
                    use.reads,
                    use.writes,
                    use.isTile};
    if (global != 0)
      count(probe, request, false);
    request.active = local;
    if (local != 0)
      count(probe, request, true);
  }
}

const WarpCounter::Pattern &WarpCounter::patternOf(uint32_t probe, const Request &request,
                                                   bool isLocal) {
  if (!patterns[probe])
    patterns[probe] = std::make_unique<Pattern>();
  Pattern &pattern = *patterns[probe];
  const uint64_t first = request.addresses[std::countr_zero(request.active)];
  uint64_t differs = pattern.active ^ request.active;
  const auto take = [&, offsets = pattern.offsets.data(),
                     addresses = request.addresses.data()](unsigned lane) {
    const uint64_t offset = addresses[lane] - first;
    differs |= std::exchange(offsets[lane], offset) ^ offset;
  };
  // The compiler makes vectors of a plain loop.
  if (const size_t whole = std::countr_one(request.active); whole == lanes)
    for (size_t lane = 0; lane < whole; ++lane)
      take(lane);
  else
    forEachLane(request.active, take);
  const decltype(Pattern::kind) kind(isLocal, request.size, isLocal ? first % bankBytes : 0);
  if (differs == 0 && kind == pattern.kind)
    return pattern;

  pattern.active = request.active;
  pattern.kind = kind;
  pattern.contending = request.reads && request.writes ? contendingLanes(request) : 0;
  pattern.spans.clear();
  std::array<Span, maxLanes> room;
  if (isLocal)
    pattern.cost = localCost(rules, request);
  else
    for (const Span &span : spansOf(request, room))
      pattern.spans.push_back({span.begin - first, span.end - first});
  return pattern;
}

void WarpCounter::count(uint32_t number, const Request &request, bool isLocal) {
  const Pattern &pattern = patternOf(number, request, isLocal);
  ProbeCounts &probe = probes[number];
  Counts &counts = probe.counts;
  const unsigned active = std::popcount(request.active);
  const uint64_t bytes = uint64_t{active} * request.size;
  LocalCost cost;
  if (isLocal) {
    cost = pattern.cost;
    ++counts[Count::LocalRequests];
    counts[Count::LocalPasses] += cost.passes;
    counts[Count::FewestLocalPasses] += cost.fewestPasses;
    counts[Count::LocalBytes] += bytes;
  } else {
    std::array<Span, maxLanes> room;
    const std::span<Span> spans = std::span(room).first(pattern.spans.size());
    const uint64_t first = request.addresses[std::countr_zero(request.active)];
    for (size_t index = 0; index < spans.size(); ++index) {
      spans[index] = {first + pattern.spans[index].begin, first + pattern.spans[index].end};
      touched.add(spans[index]);
    }
    const GlobalCost sectors = globalCost(rules, spans);
    cost = {sectors.sectors, sectors.fewestSectors};
    ++counts[Count::GlobalRequests];
    counts[Count::GlobalSectors] += sectors.sectors;
    counts[Count::FewestGlobalSectors] += sectors.fewestSectors;
    counts[Count::GlobalCacheLines] += sectors.lines;
    counts[Count::GlobalBytesRead] += request.reads ? bytes : 0;
    counts[Count::GlobalBytesWritten] += request.writes ? bytes : 0;
  }
  if (request.reads && request.writes) {
    counts[Count::Atomics] += active;
    counts[Count::ContendedAtomics] += pattern.contending;
  }
  const Sample &worst = probe.worst;
  if (worst.cost != 0 && cost.passes - cost.fewestPasses <= worst.cost - worst.fewest &&
      group.index > worst.group)
    return;
  keep(probe.worst,
       {isLocal, request.reads, request.writes, request.size, cost.passes, cost.fewestPasses,
        cost.deepest, group.index, plan.stretches.empty() ? group.context.item : currentWarp},
       request);
}

void WarpCounter::keep(Sample &worst, Sample sample, const Request &request) {
  if (!sample.isWorseThan(worst))
    return;
  const engine::abi::Object &object =
      group.locate(request.addresses[std::countr_zero(request.active)]).object;
  sample.offsets.resize(lanes);
  forEachLane(request.active, [&](unsigned lane) {
    sample.offsets[lane] = static_cast<int64_t>(request.addresses[lane] - object.address);
  });
  sample.phase = object.address % (sample.isLocal ? rules.banks * bankBytes : rules.lineBytes);
  sample.object = group.reporter.explainer.nameOf(object);
  if (object.variable < group.info.variables.size())
    describeRows(sample, group.info, object.variable);
  worst = std::move(sample);
}

std::vector<ProbeCounts> WarpCounter::takeCounts() {
  for (size_t index = 0; index < runs.size(); ++index) {
    const engine::Stretch &stretch = plan.stretches[index];
    for (uint32_t probe = stretch.firstProbe; probe < stretch.endProbe; ++probe)
      std::tie(probes[probe].counts[Count::Executions],
               probes[probe].counts[Count::WarpExecutions]) = runs[index];
  }
  return std::move(probes);
}

} // namespace kloupe::profile
