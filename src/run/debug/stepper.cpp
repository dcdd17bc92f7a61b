#include "debug/stepper.h"

#include <algorithm>

namespace kloupe::debug {

size_t countCalls(std::span<const Frame> frames) {
  return std::ranges::count(frames, false, &Frame::isInlined);
}

Stepper::Stepper(Motion kind, const Execution &launch, unsigned workItem, size_t level,
                 std::vector<uint32_t> goals)
    : motion(kind), execution(launch), group(launch.event().group), item(workItem),
      depth(launch.item(workItem).frames.size() - level),
      start(launch.item(workItem).frames[depth - 1].line), sites(std::move(goals)),
      hasWaited(!launch.areTogether(workItem, launch.event().item)),
      calls(countCalls(std::span(launch.item(workItem).frames).first(depth))),
      isAtCall(
          !launch.program().symbols().isInstruction(launch.item(workItem).frames.back().site)) {}

Stepper::Verdict Stepper::see(const Event &event) {
  if (event.kind != Event::Kind::Statement)
    return Verdict::GoOn;
  if (event.group == group ? execution.item(item).frames.empty() : !execution.isResident(group))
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
    return returned || ((event.newLine || execution.program().symbols().isCompiled()) &&
                        std::ranges::count(sites, event.site) != 0);
  case Motion::Finish:
    return returned;
  case Motion::Barrier:
    return hasWaited;
  case Motion::StepInstruction:
  case Motion::NextInstruction:
    return execution.program().symbols().isInstruction(event.site) &&
           !std::exchange(isAtCall, false) &&
           (motion == Motion::StepInstruction || countCalls(frames) <= calls);
  case Motion::Continue:
    break;
  }
  return false;
}

} // namespace kloupe::debug
