#include "engine/debug_target.h"

#include "device/arguments.h"
#include "device/pausing.h"
#include "device/scheduler.h"
#include "engine/program_state.h"

namespace kloupe::engine {

struct DebugTarget::Checkpoint {
  struct Memory {
    std::vector<std::vector<uint8_t>> planes;
    decltype(RaceShadow::lists) lists;
  };

  std::vector<Memory> storages;
  Releases releases;
  uint64_t cluster = 0;
  std::optional<SavedGroup> group; ///< None at its start.
  uint64_t size = 0;
};

struct DebugTarget::State {
  RunOptions options;
  const Debuggee *debuggee = nullptr;
  SteppingEvents events;
  Kernel kernel;
  PausingCode *code = nullptr;
  std::optional<Binding> binding;
  std::optional<Scheduler> scheduler;
  std::shared_ptr<const Checkpoint> start; ///< Of the next run.
  bool isPaused = false;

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

  bool hasRegisters(Pointer at, uint64_t size) const {
    return debuggee && at - registerWindow < debuggee->registerBytes &&
           size <= debuggee->registerBytes - (at - registerWindow);
  }
};

const Debuggee *debuggeeOf(const Program &program) {
  const auto *compiled = dynamic_cast<const Debuggable *>(&program.frontEnd());
  return compiled ? &compiled->debuggee() : nullptr;
}

DebugTarget::DebugTarget(Program &program, launch::Launch &launch, RunOptions options,
                         const SteppingPass &pass, bool notesReads)
    : state(std::make_unique<State>()) {
  state->options = std::move(options);
  state->debuggee = debuggeeOf(program);
  checkSize(launch);
  program.state->adaptTo(launch);
  const Signature &signature = program.kernel(launch.kernel);
  checkArguments(launch, signature);
  const Geometry geometry(launch, signature);
  state->options.trackReads = false;
  Variant variant = variantFor(launch, signature, state->options);
  variant.debug = variant.noteWrites = true;
  variant.noteReads = notesReads;
  variant.optimize = geometry.groups * geometry.groupSize > tinyLaunch;
  Kernel &kernel = state->kernel = program.frontEnd().compile(signature, variant, &pass);
  auto code = std::make_unique<PausingCode>(std::move(kernel.code), kernel.info, state->events);
  code->isResumable &= geometry.clusterSize == 1;
  state->code = code.get();
  kernel.code = std::move(code);
  Binding &binding =
      state->binding.emplace(program.state->loaded, kernel, launch, geometry, state->options);
  // Checkpoints keep what is bound now. The binding keeps what joins it later, as it then is.
  binding.backUp();
  for (Storage &storage : binding.storages) {
    storage.oldBytes = {};
    storage.oldUnset = {};
  }
  state->scheduler.emplace(binding, true, &state->events);
}

DebugTarget::~DebugTarget() = default;

void DebugTarget::run(const Events &events) {
  const std::shared_ptr<const Checkpoint> start = std::exchange(state->start, nullptr);
  state->code->resumeFrom = start && start->group ? &*start->group : nullptr;
  SteppingEvents &own = state->events = {events, events.loaded, events.itemFinished};
  own.groupStarted = [&](uint64_t group) {
    if (!state->code->resumeFrom)
      events.groupStarted(group);
  };
  own.found = [&](const Finding &finding) {
    state->code->isResumable &= finding.kind != FindingKind::BarrierDivergence;
    events.found(finding);
  };
  own.paused = [&](bool isResumable) {
    state->isPaused = true;
    events.paused(isResumable);
    state->isPaused = false;
  };
  const Geometry &geometry = state->binding->geometry;
  uint64_t next = start ? start->cluster : 0;
  const uint64_t clusters = geometry.groups / geometry.clusterSize;
  state->scheduler->run([&] { return next < clusters ? std::optional(next++) : std::nullopt; },
                        [] {});
  state->binding->updateWrittenRanges();
}

std::shared_ptr<const DebugTarget::Checkpoint> DebugTarget::save() const {
  auto checkpoint = std::make_shared<Checkpoint>();
  for (const Storage &storage : state->binding->storages) {
    Checkpoint::Memory &kept = checkpoint->storages.emplace_back();
    if (storage.races)
      kept.lists = storage.races->lists;
    if (!storage.usage.changed() || storage.allocation->freed)
      continue;
    for (const std::span<uint8_t> plane : storage.planes())
      checkpoint->size += kept.planes.emplace_back(plane.begin(), plane.end()).size();
  }
  checkpoint->releases = state->binding->releases;
  checkpoint->cluster = state->binding->geometry.clusterOf(currentGroup());
  if (state->isPaused)
    checkpoint->size += checkpoint->group.emplace(state->group()).size();
  return checkpoint;
}

void DebugTarget::restore(const std::shared_ptr<const Checkpoint> &checkpoint) {
  Binding &binding = *state->binding;
  binding.restore();
  for (size_t index = 0; index < binding.storages.size(); ++index) {
    const Storage &storage = binding.storages[index];
    if (index >= checkpoint->storages.size()) {
      if (storage.races)
        storage.races->clear();
      continue;
    }
    const Checkpoint::Memory &kept = checkpoint->storages[index];
    const std::vector<std::span<uint8_t>> planes = storage.planes();
    for (size_t plane = 0; plane < kept.planes.size(); ++plane)
      std::ranges::copy(kept.planes[plane], planes[plane].begin());
    if (storage.races)
      storage.races->lists = kept.lists;
  }
  binding.releases = checkpoint->releases;
  state->scheduler->reset();
  state->start = checkpoint;
}

uint64_t DebugTarget::sizeOf(const Checkpoint &checkpoint) { return checkpoint.size; }

bool DebugTarget::canGoBack() const { return !state->kernel.info.freesMemory; }

launch::Size3 DebugTarget::localSize() const { return state->binding->geometry.local; }

launch::Size3 DebugTarget::groupCounts() const { return state->binding->geometry.counts; }

unsigned DebugTarget::lanes() const { return state->kernel.info.lanes; }

bool DebugTarget::groupsMayOverlap() const {
  return state->kernel.info.waitsForGroups || state->binding->geometry.clusterSize > 1;
}

WorkItem DebugTarget::workItem(uint64_t group, unsigned item) const {
  return state->binding->geometry.workItem(group, item);
}

Pointer DebugTarget::argument(size_t index) const {
  return addressOf(state->kernel.info.firstArgument + index);
}

Pointer DebugTarget::addressOf(uint32_t id) const {
  const abi::Object &object = state->binding->objects.at(id);
  return object.address + object.argumentOffset;
}

std::optional<NamedObject> DebugTarget::allocationOf(Pointer pointer) const {
  if (state->hasRegisters(pointer, 0))
    return NamedObject{"registers", Space::Private, registerWindow, state->debuggee->registerBytes};
  const abi::Object &object = state->group().locate(pointer).object;
  if (&object == &state->group().object(0))
    return std::nullopt;
  return NamedObject{Explainer(*state->binding).nameOf(object), object.space, object.address,
                     object.detail->size};
}

std::optional<ImageView> DebugTarget::imageAt(Pointer handle) const {
  const abi::Object &object = state->group().locate(handle).object;
  if (!object.detail || !object.detail->image)
    return std::nullopt;
  return ImageView{object.detail->image, object.data,
                   state->kernel.variant.uninitialized ? object.unset : nullptr};
}

void DebugTarget::abort() { state->scheduler->stop(); }

void DebugTarget::watchAccesses(bool on) { state->scheduler->watchStores(on); }

uint64_t DebugTarget::currentGroup() const { return state->group().index; }

bool DebugTarget::othersAreResident() const { return state->scheduler->othersAreResident(); }

bool DebugTarget::isResident(uint64_t group) const { return state->scheduler->isResident(group); }

unsigned DebugTarget::currentItem() const {
  const abi::Context &context = state->group().context;
  return context.item * lanes() + context.lane;
}

unsigned DebugTarget::itemsInGroup() const {
  const abi::Context &context = state->group().context;
  return context.localSize[0] * context.localSize[1] * context.localSize[2];
}

bool DebugTarget::isActive(unsigned item) const {
  return lanes() == 1 ||
         (state->debuggee->activeLanes(state->group().context, item / lanes()) >> item % lanes() &
          1) != 0;
}

unsigned DebugTarget::firstActiveLane(unsigned wave) const {
  if (lanes() == 1)
    return wave;
  const unsigned lane =
      std::countr_zero(state->debuggee->activeLanes(state->group().context, wave));
  const unsigned first = wave * lanes();
  return lane < lanes() && first + lane < itemsInGroup() ? first + lane : first;
}

ItemState DebugTarget::stateOf(unsigned workItem) const {
  const abi::Context &context = state->group().context;
  const unsigned item = workItem / lanes();
  if (item >= context.items || context.states[item] == abi::itemFinished)
    return ItemState::Finished;
  if (item == context.item)
    return ItemState::Running;
  return context.states[item] == abi::itemFresh ? ItemState::NotStarted : ItemState::Waiting;
}

bool DebugTarget::read(Pointer at, unsigned item, std::span<uint8_t> bytes,
                       std::span<uint8_t> unset) const {
  Group &group = state->group();
  if (state->hasRegisters(at, bytes.size())) {
    state->debuggee->readRegisters(group.context, item / lanes(), item % lanes(),
                                   at - registerWindow, bytes, unset);
    return true;
  }
  const std::optional<Location> location = state->find(at, item, bytes.size());
  if (!location)
    return false;
  std::copy_n(group.plane(*location, &abi::Object::data, item / lanes()), bytes.size(),
              bytes.begin());
  if (state->kernel.variant.uninitialized)
    std::copy_n(group.plane(*location, &abi::Object::unset, item / lanes()), unset.size(),
                unset.begin());
  else
    std::ranges::fill(unset, 0);
  return true;
}

bool DebugTarget::write(Pointer at, unsigned item, std::span<const uint8_t> bytes) {
  Group &group = state->group();
  if (state->hasRegisters(at, bytes.size())) {
    state->debuggee->writeRegisters(group.context, item / lanes(), item % lanes(),
                                    at - registerWindow, bytes);
    return true;
  }
  const std::optional<Location> location = state->find(at, item, bytes.size());
  if (!location)
    return false;
  std::ranges::copy(bytes, group.plane(*location, &abi::Object::data, item / lanes()));
  if (state->kernel.variant.uninitialized)
    std::fill_n(group.plane(*location, &abi::Object::unset, item / lanes()), bytes.size(), 0);
  return true;
}

} // namespace kloupe::engine
