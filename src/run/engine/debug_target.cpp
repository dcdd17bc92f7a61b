#include "engine/debug_target.h"

#include "device/arguments.h"
#include "device/scheduler.h"
#include "engine/program_state.h"

namespace kloupe::engine {

struct DebugTarget::State {
  RunOptions options;
  Kernel kernel;
  std::optional<Binding> binding;
  std::unique_ptr<Scheduler> scheduler;
  bool watchStores = false;

  Group &group() const { return scheduler->current(); }

  /// Where the bytes are, if they are all in one object.
  std::optional<Location> find(Pointer at, unsigned item, uint64_t size) const {
    const Location location = group().locate(at);
    const uint64_t extent = location.object.size;
    if (location.offset >= extent || size > extent - location.offset ||
        item >= binding->geometry.groupSize)
      return std::nullopt;
    return location;
  }
};

struct DebugTarget::Checkpoint {
  std::vector<std::vector<uint8_t>> planes;
  std::vector<decltype(RaceShadow::lists)> lists;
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
    : state(std::make_unique<State>()) {
  state->options = std::move(options);
  checkSize(launch);
  program.state->adaptTo(launch);
  const Signature &signature = program.kernel(launch.kernel);
  checkArguments(launch, signature);
  const Geometry geometry(launch, signature);
  state->options.trackReads = false;
  Variant variant = variantFor(launch, signature, state->options);
  variant.debug = variant.noteWrites = true;
  variant.optimize = geometry.groups * geometry.groupSize > tinyLaunch;
  state->kernel = program.frontEnd().compile(signature, variant, &pass);
  state->binding.emplace(program.state->loaded, state->kernel, launch, geometry, state->options);
  state->scheduler = std::make_unique<Scheduler>(*state->binding, true);
}

DebugTarget::~DebugTarget() = default;

Result DebugTarget::run(const DebugEvents &events, uint64_t begin, uint64_t end) {
  const Geometry &geometry = state->binding->geometry;
  state->scheduler = std::make_unique<Scheduler>(*state->binding, true, &events);
  Scheduler &scheduler = *state->scheduler;
  scheduler.watchStores(state->watchStores);

  Result result{.localSize = geometry.local, .groups = geometry.groups};
  uint64_t next = geometry.clusterSize == 1 ? begin : geometry.clusterOf(begin);
  const uint64_t clusters = std::min(end, geometry.groups) / geometry.clusterSize;
  scheduler.run([&] { return next < clusters ? std::optional(next++) : std::nullopt; },
                [&] { result.groupsDone += geometry.clusterSize; });
  result.outcome = scheduler.isStopped() ? Outcome::Cancelled : Outcome::Finished;
  Reporter::gather(std::array{&scheduler.reporter}, result);
  state->binding->updateWrittenRanges();
  return result;
}

std::shared_ptr<const DebugTarget::Checkpoint> DebugTarget::save() const {
  auto checkpoint = std::make_shared<Checkpoint>();
  for (const std::span<uint8_t> plane : changingPlanes(*state->binding))
    checkpoint->planes.emplace_back(plane.begin(), plane.end());
  for (const Storage &storage : state->binding->storages)
    if (storage.races)
      checkpoint->lists.push_back(storage.races->lists);
  checkpoint->releases = state->binding->releases;
  return checkpoint;
}

void DebugTarget::restore(const Checkpoint &checkpoint) {
  const std::vector<std::span<uint8_t>> planes = changingPlanes(*state->binding);
  for (size_t index = 0; index < planes.size(); ++index)
    std::ranges::copy(checkpoint.planes[index], planes[index].begin());
  size_t next = 0;
  for (const Storage &storage : state->binding->storages)
    if (storage.races)
      storage.races->lists = checkpoint.lists[next++];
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

std::optional<NamedObject> DebugTarget::allocationOf(Pointer pointer) const {
  const Binding &binding = *state->binding;
  const uint32_t id = binding.objectAt(pointer);
  if (id == 0)
    return std::nullopt;
  const abi::Object &object = binding.objects[id];
  return NamedObject{Explainer(binding).nameOf(object), object.space, object.address,
                     object.detail->size};
}

void DebugTarget::abort() { state->scheduler->stop(); }

void DebugTarget::watchStores(bool on) { state->scheduler->watchStores(state->watchStores = on); }

uint64_t DebugTarget::currentGroup() const { return state->group().index; }

unsigned DebugTarget::currentItem() const { return state->group().context.item; }

unsigned DebugTarget::itemsInGroup() const { return state->group().context.items; }

ItemState DebugTarget::stateOf(unsigned item) const {
  const abi::Context &context = state->group().context;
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
  std::copy_n(state->group().plane(*location, &abi::Object::data, item), bytes.size(),
              bytes.begin());
  if (state->kernel.variant.uninitialized)
    std::copy_n(state->group().plane(*location, &abi::Object::unset, item), unset.size(),
                unset.begin());
  else
    std::ranges::fill(unset, 0);
  return true;
}

bool DebugTarget::write(Pointer at, unsigned item, std::span<const uint8_t> bytes) {
  const std::optional<Location> location = state->find(at, item, bytes.size());
  if (!location)
    return false;
  std::ranges::copy(bytes, state->group().plane(*location, &abi::Object::data, item));
  if (state->kernel.variant.uninitialized)
    std::fill_n(state->group().plane(*location, &abi::Object::unset, item), bytes.size(), 0);
  return true;
}

} // namespace kloupe::engine
