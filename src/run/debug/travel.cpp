#include "debug/travel.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

using Look = std::function<void(const Event &)>;

struct Write {
  Moment moment;
  unsigned item;
};

/// Shows `observer` the events that come after `from` and before `end`.
void replay(Execution &execution, Moment from, Moment end, const Look &look,
            Observer observer = {}) {
  observer.see = [&](const Event &event) {
    if (event.moment >= end)
      return true;
    if (event.moment > from)
      look(event);
    return false;
  };
  execution.advanceFrom(from, observer);
}

/// Tries one stretch between checkpoints after another, the nearest first, until `search` is true
/// or `earliest` is reached. It gets the moments just outside the stretch.
template <typename Search>
void searchBack(const Execution &execution, Moment end, Moment earliest, Search search) {
  Moment from = std::max({execution.checkpointBefore(end), earliest, Moment{end.epoch}});
  while (!search(from, end) && from > earliest) {
    end = {from.epoch, from.step, from.extra + 1};
    from = std::max(execution.checkpointBefore(from), earliest);
  }
}

bool isInstruction(const Event &event, const Execution &execution) {
  return event.kind == Event::Kind::Statement &&
         execution.program().symbols().isInstruction(event.site);
}

bool isVisit(const Event &event, const Visit &visit, const Execution &execution) {
  if (event.kind != Event::Kind::Statement)
    return false;
  if (visit.site)
    return event.site == *visit.site;
  return event.newLine && execution.item(event.item).frames.back().line == visit.line;
}

/// A wave's registers are in no memory, so no store announces a write. An instruction has written
/// them if it names them as a result while the lane is active, or if they have changed.
std::optional<Write> lastWriteOfRegister(Execution &execution, unsigned item, engine::Pointer at,
                                         uint64_t size) {
  const Symbols &symbols = execution.program().symbols();
  const engine::DebugTarget &target = execution.target();
  const uint64_t offset = at - engine::DebugTarget::registerWindow;
  const Event now = execution.event();
  const Moment last{now.moment.epoch, execution.item(item).lastStep};
  std::optional<Write> found;
  std::optional<Moment> previous;
  bool previousNamesIt = false;
  std::vector<uint8_t> before;
  auto look = [&] {
    std::vector<uint8_t> state(2 * size);
    target.read(at, item, std::span(state).first(size), std::span(state).last(size));
    if (previous && (previousNamesIt || state != before))
      found = {*previous, item};
    before = std::move(state);
  };
  replay(execution, execution.startOf(now.group), {last.epoch, last.step + 1},
         [&](const Event &event) {
           if (!execution.isOf(event, now.group, item) || !isInstruction(event, execution))
             return;
           look();
           previous = event.moment;
           previousNamesIt = std::ranges::any_of(
               symbols.instructionAt(event.site).results, [&](const engine::RegisterRange &range) {
                 return range.offset < offset + size && offset < range.offset + range.size &&
                        (range.isShared || target.isActive(item));
               });
         });
  return found;
}

std::optional<Write> lastStore(Execution &execution, unsigned item, engine::Pointer at,
                               uint64_t size, bool fromTheEnd) {
  const engine::DebugTarget &target = execution.target();
  Space space = target.allocationOf(at).value_or(engine::NamedObject()).space;
  const Event now = execution.event();
  std::optional<Write> found;
  uint64_t epoch = 0;
  Observer stores;
  stores.stored = [&](engine::Pointer start, uint64_t length) {
    unsigned writer = target.currentItem();
    uint64_t step = execution.item(writer).lastStep;
    // The kernel's parameters are stored before its first statement.
    if (step != 0 && start < at + size && at < start + length &&
        (space == Space::Global || target.currentGroup() == now.group) &&
        (space != Space::Private || writer == item))
      found = {{epoch, step}, writer};
  };
  Moment earliest = space == Space::Global ? Moment() : execution.startOf(now.group);
  Moment latest{now.moment.epoch, now.moment.step + fromTheEnd, now.moment.extra};
  searchBack(execution, latest, earliest, [&](Moment from, Moment end) {
    epoch = from.epoch;
    replay(execution, from, end, [&](const Event &event) { epoch = event.moment.epoch; }, stores);
    return found.has_value();
  });
  return found;
}

} // namespace

bool stepBack(Motion motion, Execution &execution, unsigned item, size_t level) {
  const Event now = execution.event();
  const std::vector<Frame> &frames = execution.item(item).frames;
  size_t depth = frames.size() - level;
  size_t calls = countCalls(std::span(frames).first(depth));
  auto arrives = [&](const Event &event) {
    const std::vector<Frame> &then = execution.item(item).frames;
    if (movesByInstructions(motion))
      return isInstruction(event, execution) &&
             (motion == Motion::StepInstruction || countCalls(then) <= calls);
    return event.newLine &&
           (motion == Motion::Step || then.size() <= depth - (motion == Motion::Finish));
  };
  Moment end = execution.areTogether(item, now.item)
                   ? now.moment
                   : Moment{now.moment.epoch, execution.item(item).lastStep};
  std::optional<Moment> found;
  searchBack(execution, end, execution.startOf(now.group), [&](Moment from, Moment before) {
    replay(execution, from, before, [&](const Event &event) {
      if (execution.isOf(event, now.group, item) && arrives(event))
        found = event.moment;
    });
    return found.has_value();
  });
  execution.seek(found.value_or(now.moment));
  return found.has_value();
}

Stop continueBack(Execution &execution, Triggers &triggers, bool fromTheEnd) {
  std::optional<Stop> stop;
  Moment place{0, 1};
  Moment now = execution.event().moment;
  now.extra += fromTheEnd;
  triggers.arm(execution);
  searchBack(execution, now, {}, [&](Moment from, Moment end) {
    std::optional<Moment> previous;
    // The event at `end` shows what the statement before it has changed.
    Observer observer{.sites = &triggers.sites(), .loaded = triggers.readObserver(execution)};
    observer.see = [&](const Event &event) {
      if (event.moment <= from)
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
      return event.moment >= end && event.kind == Event::Kind::Statement;
    };
    execution.advanceFrom(from, observer);
    return stop.has_value();
  });
  execution.seek(place);
  return stop.value_or(
      Stop{.reason = Stop::Reason::Entry,
           .description = "No more reverse-execution history: this is the start of the launch.\n"});
}

std::optional<unsigned> goToLastWrite(Execution &execution, unsigned item, engine::Pointer at,
                                      uint64_t size, bool fromTheEnd) {
  Moment now = execution.event().moment;
  std::optional<Write> found = at >= engine::DebugTarget::registerWindow
                                   ? lastWriteOfRegister(execution, item, at, size)
                                   : lastStore(execution, item, at, size, fromTheEnd);
  execution.seek(found ? found->moment : now);
  return found ? std::optional(found->item) : std::nullopt;
}

Visit Visit::of(Execution &execution, unsigned item, size_t level) {
  const std::vector<Frame> &frames = execution.item(item).frames;
  const Frame &frame = frames[frames.size() - 1 - level];
  Visit visit{frame.line};
  if (execution.program().symbols().isCompiled() && level == 0)
    visit.site = frame.site;
  const Event now = execution.event();
  Observer counter{[&](const Event &event) {
    visit.number += execution.isOf(event, now.group, item) && isVisit(event, visit, execution);
    return event.moment >= now.moment;
  }};
  execution.advanceFrom(execution.startOf(now.group), counter);
  return visit;
}

void visitGroup(Execution &execution, const Visit &visit,
                const std::function<void(unsigned)> &arrived,
                const std::function<bool()> &cancelled) {
  const Event now = execution.event();
  std::vector<uint64_t> visits(execution.target().itemsInGroup());
  size_t remaining = visits.size();
  bool hasStarted = false;
  Observer observer{[&](const Event &event) {
    hasStarted |= event.group == now.group;
    if (event.group == now.group && isVisit(event, visit, execution)) {
      for (unsigned item : execution.companionsOf(event.item)) {
        if (++visits[item] == visit.number) {
          arrived(item);
          --remaining;
        }
      }
    }
    return remaining == 0 || (hasStarted && !execution.isResident(now.group)) || cancelled();
  }};
  execution.advanceFrom(execution.startOf(now.group), observer);
  execution.seek(now.moment);
}

bool goToItem(Execution &execution, uint64_t group, unsigned item, const Visit &visit,
              const std::function<bool()> &cancelled) {
  Moment now = execution.event().moment;
  std::optional<Moment> best;
  uint64_t visits = 0;
  Observer observer{[&](const Event &event) {
    if (execution.isOf(event, group, item)) {
      bool onLine = isVisit(event, visit, execution);
      visits += onLine;
      if (onLine || !best)
        best = event.moment;
    }
    bool itemEnded = best && (event.group == group ? execution.item(item).frames.empty()
                                                   : !execution.isResident(group));
    return (best && visits == visit.number) || itemEnded || cancelled();
  }};
  execution.advanceFrom(execution.startOf(group), observer);
  execution.seek(best.value_or(now));
  if (!best)
    fail("interrupted before that work-item started");
  return visits > 0;
}

} // namespace kloupe::debug
