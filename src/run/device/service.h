// What a front end does in C++ rather than in the kernel's code, at a site whose operation is Call
// or Meet.
#pragma once

#include "kernel/abi.h"
#include "kernel/kernel_info.h"

#include <cstring>
#include <span>

namespace kloupe::engine {

/// Work-items of one group, by linear local id and in ascending order.
using Items = std::span<const uint32_t>;

/// Threads share it, so whatever changes belongs in Group::state. It must not throw.
class Service {
public:
  virtual ~Service() = default;

  /// `items` is the one that calls, or the party that has met. `site` is that of the first, which
  /// is also the current one; where a key lets them differ, Group::siteOf has the others.
  virtual void run(Group &group, uint32_t site, Items items) const = 0;
  /// For Party::Ready, asked once in each round. It must change nothing.
  virtual bool isReady(Group &, uint32_t /*site*/, uint32_t /*item*/) const { return true; }

  /// It orders memory through Order::meet, release or acquire, and not just for the whole group.
  virtual bool ordersMemory() const { return false; }
  /// What it may do through Group::load and store: to what its pointer operands point to, or
  /// without any, at any address.
  virtual Usage usage() const { return {}; }
};

/// A value that a service takes or gives, with its unset bits if it carries them.
struct Carried {
  std::span<uint8_t> bytes;
  std::span<uint8_t> unset;   ///< Empty if it must be set.
  uint32_t *origin = nullptr; ///< The variable that the unset bits came from.
};

/// A work-item's operands at a site.
class Operands {
public:
  Operands(const Site &where, uint8_t *exchange) : site(where), bytes(exchange) {}

  size_t size() const { return site.operands.size(); }
  const Operand &shape(size_t index) const { return site.operands[index]; }
  /// A lane, zero-extended.
  uint64_t bits(size_t index, unsigned lane = 0) const {
    uint64_t value = 0;
    const Operand &operand = shape(index);
    std::memcpy(&value, bytes + operand.offset + size_t{lane} * operand.laneSize,
                std::min(operand.laneSize, 8U));
    return value;
  }
  Carried operator[](size_t index) const { return carried(shape(index)); }
  /// The result of a Call or Meet, which counts as set unless the service says otherwise.
  Carried outcome() const { return carried(site.result); }
  /// The result of the device's own services.
  abi::Exchange &result() const { return *reinterpret_cast<abi::Exchange *>(bytes); }
  void answer(uint64_t value) const {
    std::memcpy(bytes + site.result.offset, &value, sizeof value);
  }

private:
  Carried carried(const Operand &operand) const {
    if (operand.unsetOffset == 0)
      return {{bytes + operand.offset, operand.size()}};
    return {{bytes + operand.offset, operand.size()},
            {bytes + operand.unsetOffset, operand.size()},
            reinterpret_cast<uint32_t *>(bytes + operand.originOffset)};
  }

  const Site &site;
  uint8_t *bytes;
};

} // namespace kloupe::engine
