#include "device/services/services.h"

namespace kloupe::engine {
namespace {

void requireSameOperands(Group &group, uint32_t index, Items items, size_t first) {
  const Site &site = group.info.sites[index];
  const Operands leader = group.operands(index, items.front());
  for (size_t operand = first; operand < site.operands.size(); ++operand) {
    for (const uint32_t item : items) {
      if (group.operands(index, item).bits(operand) == leader.bits(operand))
        continue;
      return group.report(FindingKind::BarrierDivergence, index, [&](Finding &finding) {
        finding.message =
            fmt::format("work-items {} and {} call `{}` with different arguments",
                        finding.workItem.describe(), group.workItem(item).describe(), site.builtin);
      });
    }
  }
}

uint32_t fencesAt(Group &group, uint32_t index) {
  const Site &site = group.info.sites[index];
  return site.fences ? *site.fences : group.operands(index, group.context.item).bits(0);
}

} // namespace

void completeMeeting(Group &group, uint32_t index, Items items, bool apart) {
  const Site &site = group.info.sites[index];
  if (site.operation == Operation::Meet) {
    site.service->run(group, index, items);
  } else if (isCollective(site.operation)) {
    requireSameOperands(group, index, items, 1);
    collective(group, index, items);
  } else if (site.operation == Operation::AsyncCopy) {
    requireSameOperands(group, index, items, 0);
    startCopy(group, index, items);
  } else if (site.operation == Operation::Wait) {
    waitForCopies(group, index);
  } else {
    requireSameOperands(group, index, items, 0);
    // Those that are missing have finished or been reported, and races with them would only repeat
    // it.
    if (site.party == Party::Group)
      return group.races.order.barrier(fencesAt(group, index), &site);
    std::vector<uint32_t> all;
    const uint32_t size = group.context.subGroupSize;
    const uint32_t begin = items.front() / size * size;
    for (uint32_t item = begin; apart && item < std::min(begin + size, group.context.items); ++item)
      all.push_back(item);
    group.races.order.meet(apart ? all : items, fencesAt(group, index), &site);
  }
}

void serve(Group &group, uint32_t index) {
  const Site &site = group.info.sites[index];
  const uint32_t item = group.context.item;
  switch (site.operation) {
  case Operation::DivisionByZero:
    return group.report(FindingKind::DivisionByZero, index,
                        [](Finding &finding) { finding.message = "the divisor is zero"; });
  case Operation::Overflow:
    return group.report(FindingKind::RunawayRecursion, index, [&](Finding &finding) {
      finding.message =
          fmt::format("calls nest more than {} deep, so the work-item is ended", site.size);
    });
  case Operation::Stopped:
    group.stoppedItem = item;
    return group.reporter.notePosition(index, item, false);
  case Operation::Fence:
    if (group.binding.kernel.variant.races)
      group.races.order.fence(item, site, fencesAt(group, index));
    return;
  case Operation::Print:
    ++group.context.changes;
    return print(group, index);
  case Operation::SpaceOf: {
    const Operands pointer = group.operands(index, item);
    return pointer.answer(static_cast<uint8_t>(group.locate(pointer.bits(0)).object.space));
  }
  case Operation::Call:
    group.context.changes += !site.polls;
    return site.service->run(group, index, {&item, 1});
  default:
    group.context.changes += site.operation == Operation::ImageWrite;
    return accessImage(group, index);
  }
}

} // namespace kloupe::engine
