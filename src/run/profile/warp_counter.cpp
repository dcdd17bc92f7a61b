// Work-items run one after another, and a GPU runs those of a warp together. So the words that they
// leave are replayed: the lanes that are furthest behind go next, and lanes that reach the same
// stretch go on as one. They thus part at a branch and meet again as early as they can.
#include "profile/warp_counter.h"

#include "support/lanes.h"

namespace kloupe::profile {
namespace {

using engine::Probe;

/// Of one work-item. Past this, its lanes no longer wait for those that are behind.
constexpr size_t mostWords = 1 << 18;

} // namespace

WarpCounter::WarpCounter(engine::Group &owner, const engine::CountingPlan &described,
                         const Rules &chosen, unsigned warpSize)
    : accesses(owner, described, chosen, warpSize), group(owner), plan(described),
      probes(plan.probes.size()) {
  lanes = warpSize;
  runs.resize(plan.stretches.size());
}

void WarpCounter::start() {
  const uint64_t *shape = group.context.localSize;
  workItems += shape[0] * shape[1] * shape[2];
  if (plan.inRows)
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
      run(warp, party, cursors);
  }
  for (const Party &party : setAside)
    join(parties, party);
  for (size_t lane = 0; lane < own.size(); ++lane)
    own[lane].erase(own[lane].begin(), own[lane].begin() + (cursors[lane] - own[lane].data()));
}

void WarpCounter::run(uint32_t warp, Party party, Cursors &cursors) {
  std::vector<Party> &parties = warps[warp];
  const engine::Stretch &stretch = plan.stretches[party.stretch];
  runs[party.stretch].enter(party.lanes);
  uint32_t left = stretch.words - stretch.chooses;
  for (uint32_t probe = stretch.firstProbe; left != 0; ++probe) {
    if (plan.probes[probe].kind != Probe::Kind::Access)
      continue;
    --left;
    uint64_t active = party.lanes;
    forEachLane(party.lanes, [&](unsigned lane) {
      addresses[lane] = *cursors[lane]++;
      active ^= uint64_t{addresses[lane] == 0} << lane;
    });
    accesses.add(probe, warp, active, addresses.data());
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

std::vector<ProbeCounts> WarpCounter::takeCounts() {
  for (size_t index = 0; index < runs.size(); ++index) {
    const engine::Stretch &stretch = plan.stretches[index];
    const engine::Runs &ran = runs[index];
    for (uint32_t probe = stretch.firstProbe; probe < stretch.endProbe; ++probe) {
      auto &[counts, ways, worst] = probes[probe];
      if (plan.probes[probe].kind == Probe::Kind::Access) {
        Access taken = accesses.take(probe);
        counts = taken.counts;
        worst = std::move(taken.worst);
      } else if (plan.probes[probe].kind == Probe::Kind::Branch && plan.inRows) {
        counts[Count::Branches] = ran.branches;
        counts[Count::DivergentBranches] = ran.divergent;
        ways.assign(ran.ways.begin(), ran.ways.end());
      }
      counts[Count::Executions] = ran.items;
      counts[Count::WarpExecutions] = ran.warps;
    }
  }
  return std::move(probes);
}

} // namespace kloupe::profile
