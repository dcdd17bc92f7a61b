#include "engine/debug_target.h"

#include "device/arguments.h"
#include "device/worker.h"

namespace kloupe::engine {

struct DebugTarget::State {
  RunOptions options;
  Kernel kernel;
  std::optional<Binding> binding;
  std::unique_ptr<Worker> worker;
  bool watchStores = false;

  /// Where the bytes are, if they are all in one object.
  std::optional<Location> find(Pointer at, unsigned item, uint64_t size) const {
    const Location location = worker->locate(at);
    const uint64_t extent = location.object.size;
    if (location.offset >= extent || size > extent - location.offset ||
        item >= binding->geometry.groupSize)
      return std::nullopt;
    return location;
  }
};

struct DebugTarget::Checkpoint {
  std::vector<std::vector<uint8_t>> planes;
  Releases releases;
};

namespace {

std::vector<std::span<uint8_t>> changingPlanes(const Binding &binding) {
  std::vector<std::span<uint8_t>> planes;
  for (const Storage &storage : binding.storages)
    if (storage.usage.changed())
      std::ranges::copy(storage.planes(), std::back_inserter(planes));
  return planes;
}

} // namespace

DebugTarget::DebugTarget(Program &program, launch::Launch &launch, RunOptions options,
                         const DebugPass &pass)
    : state(std::make_unique<State>(State{std::move(options)})) {
  checkSize(launch);
  const Signature &signature = program.kernel(launch.kernel);
  checkArguments(launch, signature);
  const Geometry geometry(launch, signature);
  state->options.trackReads = false;
  Variant variant = variantFor(launch, state->options);
  variant.debug = variant.noteWrites = true;
  variant.optimize = geometry.groups * geometry.groupSize > tinyLaunch;
  state->kernel = compileKernel(*program.state, signature, variant, &pass);
  state->binding.emplace(*program.state, state->kernel, launch, geometry, state->options);
  state->worker = std::make_unique<Worker>(*state->binding, state->options, true);
}

DebugTarget::~DebugTarget() = default;

Result DebugTarget::run(const DebugEvents &events, uint64_t begin, uint64_t end) {
  const Geometry &geometry = state->binding->geometry;
  state->worker = std::make_unique<Worker>(*state->binding, state->options, true);
  Worker &worker = *state->worker;
  worker.events = &events;
  worker.watchStores = state->watchStores;

  Result result{.localSize = geometry.local, .groups = geometry.groups};
  for (uint64_t group = begin; group < std::min(end, geometry.groups) && worker.runGroup(group);
       ++group)
    ++result.groupsDone;
  result.outcome = worker.isStopped() ? Outcome::Cancelled : Outcome::Finished;
  gather({&state->worker, 1}, result);
  state->binding->updateWrittenRanges();
  return result;
}

std::shared_ptr<const DebugTarget::Checkpoint> DebugTarget::save() const {
  auto checkpoint = std::make_shared<Checkpoint>();
  for (const std::span<uint8_t> plane : changingPlanes(*state->binding))
    checkpoint->planes.emplace_back(plane.begin(), plane.end());
  checkpoint->releases = state->binding->releases;
  return checkpoint;
}

void DebugTarget::restore(const Checkpoint &checkpoint) {
  const std::vector<std::span<uint8_t>> planes = changingPlanes(*state->binding);
  for (size_t index = 0; index < planes.size(); ++index)
    std::ranges::copy(checkpoint.planes[index], planes[index].begin());
  state->binding->releases = checkpoint.releases;
}

launch::Size3 DebugTarget::localSize() const { return state->binding->geometry.local; }

launch::Size3 DebugTarget::groupCounts() const { return state->binding->geometry.counts; }

WorkItem DebugTarget::workItem(uint64_t group, unsigned item) const {
  return state->binding->geometry.workItem(group, item);
}

Pointer DebugTarget::argument(size_t index) const {
  const abi::Object &object = state->binding->objects.at(state->kernel.info.firstArgument + index);
  return object.address + object.argumentOffset;
}

std::optional<Allocation> DebugTarget::allocationOf(Pointer pointer) const {
  const Binding &binding = *state->binding;
  const uint32_t id = binding.objectAt(pointer);
  if (id == 0)
    return std::nullopt;
  const abi::Object &object = binding.objects[id];
  return Allocation{Explainer(binding).nameOf(id), object.space, object.address,
                    binding.details[id].size};
}

void DebugTarget::abort() { state->worker->context.stop = 1; }

void DebugTarget::watchStores(bool on) { state->watchStores = state->worker->watchStores = on; }

uint64_t DebugTarget::currentGroup() const { return state->worker->group; }

unsigned DebugTarget::currentItem() const { return state->worker->context.item; }

unsigned DebugTarget::itemsInGroup() const { return state->worker->context.items; }

ItemState DebugTarget::stateOf(unsigned item) const {
  const abi::Context &context = state->worker->context;
  if (item >= context.items || context.states[item] == abi::itemFinished)
    return ItemState::Finished;
  if (item == context.item)
    return ItemState::Running;
  return context.states[item] == abi::itemFresh ? ItemState::NotStarted : ItemState::Waiting;
}

bool DebugTarget::read(Pointer at, unsigned item, std::span<uint8_t> bytes,
                       std::span<uint8_t> unset) const {
  const std::optional<Location> location = state->find(at, item, bytes.size());
  if (!location)
    return false;
  std::copy_n(state->worker->plane(*location, &abi::Object::data, item), bytes.size(),
              bytes.begin());
  if (state->kernel.variant.uninitialized)
    std::copy_n(state->worker->plane(*location, &abi::Object::unset, item), unset.size(),
                unset.begin());
  else
    std::ranges::fill(unset, 0);
  return true;
}

bool DebugTarget::write(Pointer at, unsigned item, std::span<const uint8_t> bytes) {
  const std::optional<Location> location = state->find(at, item, bytes.size());
  if (!location)
    return false;
  std::ranges::copy(bytes, state->worker->plane(*location, &abi::Object::data, item));
  if (state->kernel.variant.uninitialized)
    std::fill_n(state->worker->plane(*location, &abi::Object::unset, item), bytes.size(), 0);
  return true;
}

} // namespace kloupe::engine
