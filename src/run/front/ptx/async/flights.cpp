#include "front/ptx/async/flights.h"

#include "kernel/limits.h"

namespace kloupe::engine::ptx {

void takeOff(Group &group, uint32_t site, const Location &at, uint32_t size, Flights &flights,
             Stamp stamp) {
  if (!at.object.races)
    return;
  restamp(at.object, at.offset, size, group.races.stampOf(site, group.context.item),
          group.races.copyStampOf(site));
  const uint64_t address = at.object.address + at.offset;
  if (!flights.empty() && flights.back().site == site && flights.back().stamp == stamp &&
      flights.back().address + flights.back().size == address && at.offset >= flights.back().size)
    flights.back().size += size;
  else
    flights.push_back({site, size, address, stamp});
}

void land(Group &group, uint32_t item, const Flight &flight) {
  const Location at = group.locate(flight.address);
  if (at.object.races)
    restamp(at.object, at.offset, flight.size, group.races.copyStampOf(flight.site),
            flight.stamp != 0 ? flight.stamp : group.races.stampOf(flight.site, item));
}

void FlightQueue::add(Group &group, uint32_t item, const Flights &flights, uint64_t batch) {
  for (const Flight &flight : flights)
    entries.emplace_back(flight, batch);
  if (entries.size() * group.context.items > limits::pendingCopies * 64) {
    group.reporter.warn(flights.front().site,
                        "too many asynchronous operations were not awaited; the older ones count "
                        "as finished");
    landFirst(group, item, landed + entries.size() / 2);
  }
}

void FlightQueue::landBefore(Group &group, uint32_t item, uint64_t batch) {
  while (!entries.empty() && entries.front().second < batch)
    landFirst(group, item, landed + 1);
}

void FlightQueue::landFirst(Group &group, uint32_t item, uint64_t number) {
  for (; landed < number; ++landed) {
    land(group, item, entries.front().first);
    entries.pop_front();
  }
}

bool FlightQueue::reaches(uint32_t site, uint64_t address, uint64_t size) const {
  return std::ranges::any_of(entries, [&](const auto &entry) {
    const Flight &flight = entry.first;
    return flight.site == site && flight.address < address + size &&
           address < flight.address + flight.size;
  });
}

Queues &Queues::of(Group &group) {
  auto &all = group.state<Queues>();
  if (!std::exchange(all.isWatched, true))
    group.atFinish([&group] {
      for (auto &[key, queue] : group.state<Queues>().queues)
        queue.landBefore(group, key.second, UINT64_MAX);
    });
  return all;
}

void Queues::add(Group &group, Traffic traffic, const Flights &flights) {
  const uint32_t item = group.context.item;
  if (!flights.empty())
    queue(traffic, item).add(group, item, flights, commits(traffic, item));
}

void Queues::wait(Group &group, Traffic traffic, uint32_t owner, uint64_t kept) {
  const uint64_t made = commits(traffic, group.context.item);
  if (const auto found = queues.find({traffic, owner}); found != queues.end() && made > kept)
    found->second.landBefore(group, owner, made - kept);
}

std::optional<uint32_t> Queues::ownerOf(uint32_t site, uint64_t address, uint64_t size) const {
  for (const auto &[key, queue] : queues)
    if (queue.reaches(site, address, size))
      return key.second;
  return std::nullopt;
}

void FlyingService::reportUnawaited(Group &group, const abi::Object &object,
                                    const Race &race) const {
  const std::optional<uint32_t> owner =
      isOwners ? Queues::of(group).ownerOf(race.first.site, object.address + race.offset, race.size)
               : std::nullopt;
  // A thread cannot wait for the copy of another, so that is an ordinary race.
  const bool couldWait = !isOwners || owner == race.second.item;
  group.report(
      couldWait ? FindingKind::MissingWait : FindingKind::DataRace, race.second.site,
      [&](Finding &finding) {
        const Explainer &explainer = group.reporter.explainer;
        const Site &started = group.info.sites[race.first.site];
        finding.message = fmt::format("{} {} while `{}` may still be {} it",
                                      race.second.writes ? "writes" : "reads",
                                      explainer.spellElement(object, race.offset), started.builtin,
                                      race.first.writes ? "writing" : "reading");
        finding.related = {fmt::format("`{}` starts here", started.builtin),
                           explainer.stackOf(started.place)};
        if (owner)
          finding.related->workItem = group.workItem(*owner);
        finding.hints.push_back(
            couldWait ? fmt::format("wait for it first, with `{}`", cure)
                      : fmt::format("a barrier does not wait for it: the thread that started it "
                                    "needs `{}` before the barrier",
                                    cure));
      });
}

} // namespace kloupe::engine::ptx
