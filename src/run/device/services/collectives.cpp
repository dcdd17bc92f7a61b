// Broadcasts, reductions and scans, once every work-item has left its value.
#include "device/services/services.h"

#include <cmath>
#include <limits>

namespace kloupe::engine {
namespace {

template <typename Number> Number identityOf(Combine combine) {
  using Limits = std::numeric_limits<Number>;
  if (combine == Combine::Add)
    return 0;
  if constexpr (Limits::has_infinity)
    return combine == Combine::Min ? Limits::infinity() : -Limits::infinity();
  else
    return combine == Combine::Min ? Limits::max() : Limits::min();
}

template <typename Number> Number apply(Combine combine, Number left, Number right) {
  if constexpr (std::is_floating_point_v<Number>)
    return combine == Combine::Add   ? left + right
           : combine == Combine::Min ? std::fmin(left, right)
                                     : std::fmax(left, right);
  else if (combine == Combine::Add)
    return static_cast<Number>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
  else
    return combine == Combine::Min ? std::min(left, right) : std::max(left, right);
}

template <typename Number> void scan(Group &group, uint32_t index, Items items) {
  const Site &site = group.info.sites[index];
  struct Partial {
    Number value;
    std::optional<uint32_t> unsetOrigin;

    void giveTo(abi::Exchange &slot) const {
      std::memcpy(slot.value, &value, sizeof value);
      std::memset(slot.unset, unsetOrigin ? 0xff : 0, sizeof value);
      slot.origin = unsetOrigin.value_or(0);
    }
  } total{identityOf<Number>(site.combine)};

  for (const uint32_t item : items) {
    abi::Exchange &slot = group.operands(index, item).result();
    const Partial before = total;
    Number own{};
    uint64_t unset = 0;
    std::memcpy(&own, slot.value, sizeof own);
    std::memcpy(&unset, slot.unset, sizeof own);
    total.value = apply(site.combine, total.value, own);
    if (unset != 0)
      total.unsetOrigin = slot.origin;
    if (site.operation != Operation::Reduce)
      (site.operation == Operation::ScanExclusive ? before : total).giveTo(slot);
  }
  if (site.operation == Operation::Reduce)
    for (const uint32_t item : items)
      total.giveTo(group.operands(index, item).result());
}

} // namespace

void collective(Group &group, uint32_t index, Items items) {
  const Site &site = group.info.sites[index];
  if (site.operation != Operation::Broadcast) {
    // In the order of launch::Scalar. A half arrives as a float.
    constexpr std::array scans{scan<int8_t>,  scan<uint8_t>,  scan<int16_t>, scan<uint16_t>,
                               scan<int32_t>, scan<uint32_t>, scan<int64_t>, scan<uint64_t>,
                               scan<float>,   scan<float>,    scan<double>};
    scans[static_cast<size_t>(site.scalar)](group, index, items);
    return;
  }

  const bool inSubGroup = site.party != Party::Group;
  const Operands ids = group.operands(index, items.front());
  const uint32_t first =
      inSubGroup ? items.front() / group.context.subGroupSize * group.context.subGroupSize : 0;
  uint64_t source = 0;
  bool exists = true;
  for (size_t axis = ids.size() - 1; axis-- > 0;) {
    const uint64_t extent = inSubGroup
                                ? std::min(group.context.subGroupSize, group.context.items - first)
                                : group.context.localSize[axis];
    exists &= ids.bits(axis + 1) < extent;
    source = source * extent + ids.bits(axis + 1);
  }
  if (!exists)
    group.report(FindingKind::OutOfBoundsRead, index, [&](Finding &finding) {
      finding.message = fmt::format("`{}` names a work-item that the {} does not have",
                                    site.builtin, inSubGroup ? "sub-group" : "group");
    });
  const abi::Exchange value =
      exists ? group.operands(index, first + source).result() : abi::Exchange{};
  for (const uint32_t item : items)
    group.operands(index, item).result() = value;
}

} // namespace kloupe::engine
