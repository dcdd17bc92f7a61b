#include "debug/stepper.h"

#include <algorithm>

namespace kloupe::debug {

Stepper::Stepper(Motion kind, const Execution &launch, unsigned workItem, size_t level,
                 std::vector<uint32_t> goals)
    : motion(kind), execution(launch), group(launch.event().moment.group), item(workItem),
      depth(launch.item(workItem).frames.size() - level),
      start(launch.item(workItem).frames[depth - 1].line), sites(std::move(goals)),
      hasWaited(workItem != launch.event().item) {}

Stepper::Verdict Stepper::see(const Event &event) {
  if (event.kind != Event::Kind::Statement)
    return Verdict::GoOn;
  if (event.moment.group != group || execution.item(item).frames.empty())
    return Verdict::ItemEnded;
  hasWaited |= !owns(event);
  return owns(event) && arrives(event) ? Verdict::Arrived : Verdict::GoOn;
}

bool Stepper::arrives(const Event &event) {
  const std::vector<Frame> &frames = execution.item(item).frames;
  bool returned = frames.size() < depth;
  if (returned) {
    depth = frames.size();
    start = {};
  }
  bool startsLineHere = event.newLine && frames.size() == depth;
  switch (motion) {
  case Motion::Step:
    return event.newLine;
  case Motion::Next:
    return startsLineHere;
  case Motion::Until:
    return startsLineHere &&
           (frames.back().line.file != start.file || frames.back().line.line > start.line);
  case Motion::Advance:
    return returned || (event.newLine && std::ranges::count(sites, event.site) != 0);
  case Motion::Finish:
    return returned;
  case Motion::Barrier:
    return hasWaited;
  case Motion::Continue:
    break;
  }
  return false;
}

} // namespace kloupe::debug
