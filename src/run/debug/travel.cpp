#include "debug/travel.h"

namespace kloupe::debug {
namespace {

using Look = std::function<void(const Event &)>;

/// Shows `observer` the events from the start of `group` that come before `end`.
void replay(Execution &execution, uint64_t group, Moment end, const Look &look,
            Observer observer = {}) {
  observer.see = [&](const Event &event) {
    if (event.moment >= end)
      return true;
    if (event.moment.group >= group)
      look(event);
    return false;
  };
  execution.advanceFrom(group, observer);
}

bool startsLine(const Event &event, Position line, const Execution &execution) {
  return event.kind == Event::Kind::Statement && event.newLine &&
         execution.item(event.item).frames.back().line == line;
}

/// Tries the current group first, since that is near and usually enough.
template <typename Search> void searchBack(Moment now, bool earlierGroups, Search search) {
  if (!search(now.group, now) && earlierGroups && now.group > 0)
    search(0, Moment{now.group});
}

} // namespace

bool stepBack(Motion motion, Execution &execution, unsigned item, size_t level) {
  Event now = execution.event();
  size_t depth = execution.item(item).frames.size() - level;
  size_t deepest = motion == Motion::Step ? SIZE_MAX : motion == Motion::Finish ? depth - 1 : depth;
  Moment end =
      item == now.item ? now.moment : Moment{now.moment.group, execution.item(item).lastStep};
  std::optional<Moment> found;
  replay(execution, end.group, end, [&](const Event &event) {
    if (event.item == item && event.newLine && execution.item(item).frames.size() <= deepest)
      found = event.moment;
  });
  execution.seek(found.value_or(now.moment));
  return found.has_value();
}

Stop continueBack(Execution &execution, Triggers &triggers) {
  std::optional<Stop> stop;
  Moment place{0, 1};
  Moment now = execution.event().moment;
  triggers.arm(execution);
  searchBack(now, true, [&](uint64_t group, Moment end) {
    std::optional<Moment> previous;
    // The event at `end` shows what the statement before it has changed.
    Observer observer{.sites = &triggers.sites()};
    observer.see = [&](const Event &event) {
      if (event.moment.group < group)
        return false;
      if (!previous)
        triggers.resynchronize(execution);
      std::optional<Stop> hit = triggers.peek(event, execution, event.moment < end);
      if (hit) {
        place = hit->reason == Stop::Reason::Watchpoint ? *previous : event.moment;
        stop = std::move(hit);
      }
      if (event.kind == Event::Kind::Statement)
        previous = event.moment;
      return event.moment >= end;
    };
    execution.advanceFrom(group, observer);
    return stop.has_value();
  });
  execution.seek(place);
  return stop.value_or(
      Stop{.reason = Stop::Reason::Entry,
           .description = "No more reverse-execution history: this is the start of the launch.\n"});
}

bool goToLastWrite(Execution &execution, unsigned item, engine::Pointer at, uint64_t size) {
  const engine::DebugTarget &target = execution.target();
  engine::Space space = target.allocationOf(at).value_or(engine::NamedObject()).space;
  Moment now = execution.event().moment;
  std::optional<Moment> found;
  Observer stores;
  stores.stored = [&](engine::Pointer start, uint64_t length) {
    unsigned writer = target.currentItem();
    uint64_t step = execution.item(writer).lastStep;
    if (start < at + size && at < start + length &&
        (space != engine::Space::Private || writer == item))
      found = Moment{target.currentGroup(), step};
  };
  searchBack(now, space == engine::Space::Global, [&](uint64_t group, Moment end) {
    replay(execution, group, end, [](const Event &) {}, stores);
    return found.has_value();
  });
  // The kernel's parameters are stored before its first statement.
  if (found && found->step == 0)
    found.reset();
  execution.seek(found.value_or(now));
  return found.has_value();
}

Visit Visit::of(Execution &execution, unsigned item, size_t level) {
  const std::vector<Frame> &frames = execution.item(item).frames;
  Visit visit{frames[frames.size() - 1 - level].line};
  Moment now = execution.event().moment;
  Observer counter{[&](const Event &event) {
    visit.number += event.moment.group == now.group && event.item == item &&
                    startsLine(event, visit.line, execution);
    return event.moment >= now;
  }};
  execution.advanceFrom(now.group, counter);
  return visit;
}

void visitGroup(Execution &execution, Visit visit, const std::function<void(unsigned)> &arrived,
                const std::function<bool()> &cancelled) {
  Moment now = execution.event().moment;
  std::vector<uint64_t> visits(execution.target().itemsInGroup());
  size_t remaining = visits.size();
  Observer observer{[&](const Event &event) {
    if (event.moment.group == now.group && startsLine(event, visit.line, execution) &&
        ++visits[event.item] == visit.number) {
      arrived(event.item);
      --remaining;
    }
    return remaining == 0 || event.moment.group > now.group || cancelled();
  }};
  execution.advanceFrom(now.group, observer);
  execution.seek(now);
}

bool goToItem(Execution &execution, uint64_t group, unsigned item, Visit visit,
              const std::function<bool()> &cancelled) {
  Moment now = execution.event().moment;
  std::optional<Moment> best;
  uint64_t visits = 0;
  Observer observer{[&](const Event &event) {
    if (event.moment.group == group && event.item == item) {
      bool onLine = startsLine(event, visit.line, execution);
      visits += onLine;
      if (onLine || !best)
        best = event.moment;
    }
    bool itemEnded = best && execution.item(item).frames.empty();
    return visits == visit.number || itemEnded || event.moment.group > group || cancelled();
  }};
  execution.advanceFrom(group, observer);
  execution.seek(best.value_or(now));
  if (!best)
    fail("interrupted before that work-item started");
  return visits > 0;
}

} // namespace kloupe::debug
