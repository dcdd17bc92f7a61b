// Starting, stopping and replaying the engine, and what it reports on the way.
#include "debug/execution.h"

#include "debug/code/parameters.h"
#include "debug/coroutine.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

using namespace std::chrono_literals;

/// With fewer work-items, compiling a quick copy takes longer than it saves.
constexpr uint64_t smallestQuickLaunch = 32768;
/// A probe that was true costs a replay, so the next waits this long.
constexpr auto probePause = 200ms;
/// A quick run counts no steps, so its place cannot be found again. After this many, a group that
/// is stuck in a loop is back in that loop.
constexpr uint64_t stepsBeforeAttention = 1'000'000;

void requireWayBack(const engine::DebugTarget &machine) {
  if (!machine.canGoBack())
    fail("this needs the launch to run again, which cannot be done for a kernel that calls malloc "
         "or free");
}

} // namespace

Execution::Execution(Program &program, launch::Launch &launch, Options chosen)
    : owner(program), symbols(program.symbols()), subject(launch), options(std::move(chosen)),
      allSites(symbols.sites.size(), 1), globals(symbols.globals.size()) {
  compile();
  if (symbols.isCompiled())
    typedParameters = typeParameters(owner, subject, *machine);
}

Execution::~Execution() { halt(); }

void Execution::compile() {
  HookOptions hooks = owner.hookOptions();
  hooks.listener = this;
  hooks.computed = options.senses.nonFinite;
  hasQuickCopy = !options.senses.nonFinite && !options.senses.reads && !symbols.isCompiled() &&
                 subject.global[0] * subject.global[1] * subject.global[2] >= smallestQuickLaunch;
  engine::SteppingPass pass{{.hooks = hookAddresses()}, this, this, &wantsPause};
  pass.run = [&](llvm::Module &module) {
    if (!symbols.isCompiled())
      insertHooks(module, hooks);
    allowPauses(module, &wantsPause);
    if (hasQuickCopy)
      addQuickCopy(module, owner.symbols(), subject.kernel, options.probes, &quick,
                   options.attention);
  };
  engine::RunOptions run = options.run;
  run.print = [this](std::string_view text) { print(text); };
  machine =
      std::make_unique<engine::DebugTarget>(owner.code(), subject, run, pass, options.senses.reads);
  lanes = machine->lanes();
  launch::Size3 size = machine->localSize();
  progress = {};
  items = &(progress.groups[0] = std::vector<Item>((size[0] * size[1] * size[2] - 1) / lanes + 1));
  globalsKnown = false;
  checkpoints = {};
  checkpoints.take(*machine, progress);
}

void Execution::require(Senses wanted) {
  Senses &senses = options.senses;
  if (senses.nonFinite >= wanted.nonFinite && senses.reads >= wanted.reads)
    return;
  requireWayBack(*machine);
  senses = {senses.nonFinite || wanted.nonFinite, senses.reads || wanted.reads};
  bool wasRunning = isRunning();
  halt();
  machine->restore(checkpoints.at({}).machine);
  machine.reset();
  compile();
  if (wasRunning)
    seek(latest.moment);
}

bool Execution::isRunning() const { return runner && !runner->hasEnded(); }

void Execution::halt() {
  if (isRunning()) {
    halting = true;
    runner->resume();
  }
  halting = false;
  runner.reset();
}

engine::DebugTarget::Events Execution::events() {
  auto passTo = [this](auto Observer::*receiver) {
    return [this, receiver](engine::Pointer at, uint64_t size) {
      if (observer->*receiver && now >= observedAfter)
        (observer->*receiver)(at, size);
    };
  };
  engine::DebugTarget::Events result;
  result.groupStarted = [this](uint64_t group) { startGroup(group); };
  result.groupResumed = [this](uint64_t group) { switchTo(group); };
  result.itemResumed = [this](unsigned index) { running = &(*items)[index]; };
  result.found = [this](const findings::Finding &finding) { find(finding); };
  result.stored = passTo(&Observer::stored);
  result.loaded = passTo(&Observer::loaded);
  result.itemFinished = [this] {
    running->frames.clear();
    running->addresses.clear();
  };
  result.paused = [this](bool maySave) {
    if (std::exchange(wantsPause, false) && maySave && !quick)
      checkpoints.take(*machine, progress);
  };
  return result;
}

void Execution::restart(Moment moment) {
  bool untouched = !runner && now == Moment();
  if (!untouched)
    requireWayBack(*machine);
  halt();
  const Checkpoints::Entry &start = checkpoints.at(moment);
  if (!untouched)
    machine->restore(start.machine);
  progress = start.progress;
  items = &progress.groups.at(progress.group);
  quick = wantsPause = false;
  nextEdit = std::ranges::upper_bound(edits, now, {}, &Edit::moment) - edits.begin();
  runner = std::make_unique<Coroutine>([this] {
    observeAccesses();
    machine->run(events());
  });
}

void Execution::observeAccesses() {
  machine->watchAccesses((observer->stored || observer->loaded) &&
                         now.epoch >= observedAfter.epoch);
}

bool Execution::advance(const Observer &watching) {
  if (!runner)
    restart({});
  if (runner->hasEnded())
    return false;
  observer = &watching;
  delivered = watching.sites ? watching.sites : &allSites;
  checkpoints.postpone();
  for (runner->resume(); std::exchange(slowingDown, false); runner->resume()) {
    // What stops a replay, such as a probe that reads an unset value, could stop each next one too.
    hasQuickCopy &= now.epoch >= observedAfter.epoch;
    slowGroup = now.epoch;
    deafUntil = {now.epoch, stepsBeforeAttention};
    observedAfter = std::max(observedAfter, Moment{now.epoch});
    nextProbe = Clock::now() + probePause;
    restart({now.epoch});
  }
  observedAfter = deafUntil = {};
  if (observerFailure)
    std::rethrow_exception(std::exchange(observerFailure, nullptr));
  return isRunning();
}

bool Execution::advanceFrom(Moment moment, const Observer &watching) {
  if (!isRunning() || moment < now || checkpoints.at(moment).progress.now > now)
    restart(moment);
  observedAfter = moment;
  return advance(watching);
}

void Execution::seek(Moment moment) {
  if (isRunning() && moment == latest.moment)
    return;
  Moment previous = moment.extra > 0 ? Moment{moment.epoch, moment.step, moment.extra - 1}
                                     : Moment{moment.epoch, moment.step - 1};
  // Non-finite results of the step before may lie between the two.
  if (isRunning() && now > previous && now < moment)
    previous = now;
  advanceFrom(previous, {[&](const Event &event) { return event.moment >= moment; }});
}

bool Execution::reopen() {
  std::optional<Moment> last;
  Observer observeAll{[&](const Event &event) {
    if (event.kind == Event::Kind::Statement)
      last = event.moment;
    return false;
  }};
  // If the last group ran in the quick copy, its steps have yet to be counted.
  advanceFrom({now.epoch, now.step - std::min<uint64_t>(now.step, 1)}, observeAll);
  if (!last)
    advanceFrom({now.epoch}, observeAll);
  if (last)
    seek(*last);
  return last.has_value();
}

Moment Execution::startOf(uint64_t group) const {
  if (!machine->groupsMayOverlap())
    return {group};
  auto joiner = joiners.find(group);
  return {joiner != joiners.end() ? joiner->second : std::min(group, furthestEpoch)};
}

std::ranges::iota_view<unsigned, unsigned> Execution::companionsOf(unsigned workItem) const {
  unsigned first = workItem / lanes * lanes;
  return std::views::iota(first, std::min(first + lanes, machine->itemsInGroup()));
}

engine::Pointer Execution::variableAddress(uint32_t index) const {
  auto object = objects.find(index);
  return object == objects.end() ? 0 : machine->addressOf(object->second);
}

void Execution::write(engine::Pointer at, unsigned index, std::span<const uint8_t> bytes) {
  if (!isRunning())
    fail("the launch has ended");
  if (!machine->write(at, index, bytes))
    fail("cannot write memory at address {:#x}", at);
  edits.resize(nextEdit);
  edits.push_back({now, at, index, {bytes.begin(), bytes.end()}});
  ++nextEdit;
  checkpoints.dropFrom(now);
  furthestEpoch = now.epoch;
  std::erase_if(joiners, [&](const auto &entry) { return entry.second > now.epoch; });
  shown = progress.printed;
  std::erase_if(firstNonFinite, [&](const auto &entry) { return entry.second > now; });
  while (!firstFound.empty() && firstFound.back() > now) {
    firstFound.pop_back();
    found.pop_back();
  }
}

bool Execution::wantsAttention() const { return *options.attention && now >= deafUntil; }

bool Execution::mayRunQuickly(uint64_t group) const {
  bool isEdited = nextEdit < edits.size() && edits[nextEdit].moment.epoch == group;
  if (!hasQuickCopy || group == slowGroup || isEdited || wantsAttention())
    return false;
  return group < observedAfter.epoch ||
         (observer->probe && Clock::now() >= nextProbe && observer->mayProbe());
}

void Execution::slowDown() {
  slowingDown = true;
  machine->abort();
}

void Execution::startGroup(uint64_t group) {
  if (machine->othersAreResident()) {
    // Groups that take turns count their steps together, so none of them can go uncounted.
    if (quick)
      slowDown();
    joiners[group] = now.epoch;
    progress.groups[group].resize(items->size());
    return switchTo(group);
  }
  auto reused = progress.groups.extract(progress.group);
  progress.groups.clear();
  reused.key() = progress.group = group;
  items = &progress.groups.insert(std::move(reused)).position->second;
  for (Item &each : *items) {
    each.frames.clear();
    each.addresses.clear();
    each.lastStep = 0;
  }
  now = {group};
  furthestEpoch = std::max(furthestEpoch, group);
  progress.printed = {group, 0};
  quick = mayRunQuickly(group);
  observeAccesses();
  // A group that was sought once is likely to be sought again.
  if (group == observedAfter.epoch || checkpoints.isDue())
    checkpoints.take(*machine, progress);
}

void Execution::switchTo(uint64_t group) {
  if (group != progress.group && !machine->isResident(progress.group))
    progress.groups.erase(progress.group);
  items = &progress.groups.at(progress.group = group);
}

void Execution::deliver(Event event) {
  event.moment = now;
  event.group = progress.group;
  for (; nextEdit < edits.size() && edits[nextEdit].moment <= now; ++nextEdit)
    machine->write(edits[nextEdit].at, edits[nextEdit].item, edits[nextEdit].bytes);
  bool seen = event.kind != Event::Kind::Statement || (*delivered)[event.site];
  if (halting || !(wantsAttention() || (seen && now > observedAfter)))
    return;
  if (event.kind == Event::Kind::Statement)
    event.item = machine->firstActiveLane(running - items->data());
  latest = event;
  guard([&] { return observer->see(event); });
}

void Execution::guard(const std::function<bool()> &stops) {
  try {
    if (!stops())
      return;
  } catch (...) {
    observerFailure = std::current_exception();
  }
  runner->yield();
  if (halting)
    machine->abort();
  else
    observeAccesses();
}

void Execution::print(std::string_view text) {
  ++progress.printed.second;
  if (progress.printed <= shown || halting)
    return;
  shown = progress.printed;
  guard([&] {
    options.run.print(text);
    return false;
  });
}

void Execution::find(const findings::Finding &finding) {
  auto known = std::ranges::find_if(found, [&](auto &other) { return other.sameSite(finding); });
  if (quick && known == found.end())
    slowDown();
  if (quick || halting)
    return;
  now = {now.epoch, now.step + 1};
  auto index = static_cast<size_t>(known - found.begin());
  if (known == found.end()) {
    found.push_back(finding);
    found.back().launch = subject.number;
    firstFound.push_back(now);
    guard([&] {
      options.found(found.back());
      return false;
    });
  }
  // A deadlock is reported for each resident group in turn.
  if (machine->currentGroup() != progress.group && isResident(machine->currentGroup()))
    switchTo(machine->currentGroup());
  const std::vector<Frame> &frames = item(machine->currentItem()).frames;
  deliver({.kind = Event::Kind::Finding,
           .item = machine->currentItem(),
           .site = frames.empty() ? 0 : frames.back().site,
           .isFirst = firstFound[index] == now,
           .finding = index});
}

} // namespace kloupe::debug
