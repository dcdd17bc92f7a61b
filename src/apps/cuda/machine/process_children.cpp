// Launches that kernels make. device_runtime.h says how they come here.
#include "cuda/machine/process.h"

#include "cuda/machine/device_runtime.h"
#include "front/ptx/addresses.h"

namespace kloupe::cuda {
namespace {

bool fitsGpu(const QueuedLaunch &launch) {
  const auto isZero = [](uint32_t side) { return side == 0; };
  const auto [x, y, z] = launch.block;
  return std::ranges::none_of(launch.grid, isZero) && std::ranges::none_of(launch.block, isZero) &&
         static_cast<double>(x) * y * z <= Gpu::threadsPerBlock;
}

} // namespace

std::vector<Launch> Process::takeChildren(const Module &module, const Launch &parent) {
  engine::Allocation *counter = module.program->variable(queue::countName);
  if (!counter)
    return {};
  uint32_t count = 0;
  std::memcpy(&count, counter->bytes.data(), sizeof count);
  std::ranges::fill(counter->bytes, 0);
  if (count > queue::slots)
    fail("it launches {} kernels, and kloupe has room for {}", count, queue::slots);

  const std::span<const uint8_t> slots = module.program->variable(queue::slotsName)->bytes;
  const size_t slotBytes = slots.size() / queue::slots;
  std::vector<Launch> tails;
  std::vector<Launch> others;
  while (count-- > 0) {
    const std::span<const uint8_t> slot = slots.subspan(count * slotBytes, slotBytes);
    QueuedLaunch queued;
    std::memcpy(&queued, slot.data(), sizeof queued);
    if (queued.isLaunched == 0)
      continue;
    const uint64_t routine =
        (queued.function - engine::ptx::codeWindow.begin) / engine::ptx::functionStride;
    const std::optional<size_t> kernel =
        routine < module.routines.size() ? module.routines[routine] : std::nullopt;
    if (!kernel)
      fail("it launches {:#x}, which is no kernel of its module", queued.function);
    if (!fitsGpu(queued)) {
      machine.warnOnce(
          fmt::format("{} launches {} with a grid or block that a GPU refuses, so that is not run",
                      shortName(module.facts.kernels[parent.kernel].name),
                      shortName(module.facts.kernels[*kernel].name)));
      continue;
    }
    Launch &child =
        (queued.stream == QueuedLaunch::tailStream ? tails : others).emplace_back(parent);
    child.kernel = *kernel;
    child.shape = {queued.grid, queued.block, {1, 1, 1}, queued.sharedBytes};
    child.parameters.assign(slot.begin() + queue::parametersOffset, slot.end());
    child.moment.after.add(parent.moment.stamp);
  }
  std::ranges::move(others, std::back_inserter(tails));
  return tails;
}

void Process::runChildren(Module &module, const Launch &parent, LaunchReply &outcome) {
  // A launch ends only with all that it has launched, so that comes before its next sibling.
  std::vector<Launch> pending;
  for (Launch last = parent; outcome.fault == Status::Success;) {
    try {
      std::ranges::move(takeChildren(module, last), std::back_inserter(pending));
    } catch (const Error &error) {
      machine.refuse(fmt::format("cannot run {}: {}",
                                 shortName(module.facts.kernels[last.kernel].name), error.what()));
      outcome.fault = Status::NotSupported;
      return;
    }
    if (pending.empty())
      return;
    if (checks.races)
      machine.warnOnce("a kernel that another launches is not checked for races with its parent or "
                       "its siblings");
    last = std::move(pending.back());
    pending.pop_back();
    const LaunchReply next = start(module, last);
    outcome.fault = next.fault;
    outcome.printed += next.printed;
    std::ranges::copy(next.guarded, std::back_inserter(outcome.guarded));
    std::ranges::copy(next.changedCopies, std::back_inserter(outcome.changedCopies));
  }
}

} // namespace kloupe::cuda
