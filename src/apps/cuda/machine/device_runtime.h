// What kloupe has of the device runtime, which a program would link from libcudadevrt. It is PTX.
//
// A kernel that launches another only fills in a slot of a queue. The launch is run once its parent
// has ended, which a GPU may do too, since a parent cannot wait for its children.
#pragma once

#include "cuda/protocol/messages.h"
#include "support/bytes.h"

namespace kloupe::cuda {

/// The start of a slot. The kernel's parameters follow.
struct QueuedLaunch {
  Address function = 0;
  Size3 grid{};
  Size3 block{};
  uint32_t sharedBytes = 0;
  uint32_t isLaunched = 0;
  uint64_t stream = 0;

  static constexpr uint64_t tailStream = 3;
};

namespace queue {
constexpr std::string_view countName = "deviceLaunchCount";
constexpr std::string_view slotsName = "deviceLaunches";
constexpr uint32_t slots = 16384;
constexpr uint64_t parametersOffset = 64;
} // namespace queue

/// The parts that a module's `texts` of PTX call. It is empty for most.
std::string deviceRuntimeFor(std::span<const Bytes> texts, std::span<const KernelFacts> kernels);

} // namespace kloupe::cuda
