// What a command other than a launch does to memory, and the one way by which all of them reach
// the driver.
#pragma once

#include "layer/memory.h"

#include <functional>

namespace kloupe::layer {

/// Bytes of an object, as offsets in its storage. Empty if the object is not known.
struct Area {
  std::shared_ptr<MemoryObject> object;
  launch::RangeSet bytes;
};

struct Effects {
  enum class Role : uint8_t { Work, Marker, Barrier };

  Area source;
  Area target; ///< If it is a buffer and so is `source`, unset bytes stay so in the copy.
  launch::RangeSet hostSource; ///< Addresses.
  launch::Range hostTarget;
  bool blocks = false;
  std::optional<cl_map_flags> maps; ///< It maps `source`.
  const void *unmaps = nullptr;     ///< It ends the mapping of `source.object` at this address.
  Role role = Role::Work;
};

struct Submission {
  const char *call = "";
  cl_command_queue queue = nullptr;
  std::span<const cl_event> waitList;
  cl_event *event = nullptr;
  /// Calls the driver. Nothing if that fails; otherwise the pointer that it returns, if it does.
  std::function<std::optional<void *>()> toDriver;
};

void submit(const Submission &submission, Effects effects);

/// Every clEnqueue function but the launches.
void hookCommands(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
