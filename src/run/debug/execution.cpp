#include "debug/execution.h"

#include "debug/coroutine.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

using namespace std::chrono_literals;

/// Checkpoints take at most a seventh of the running time, and few are kept, since each is as large
/// as the buffers.
constexpr int runsPerCheckpoint = 6;
constexpr auto shortestInterval = 10ms;
constexpr size_t keptCheckpoints = 4;
/// With fewer work-items, compiling a quick copy takes longer than it saves.
constexpr uint64_t smallestQuickLaunch = 32768;
/// A probe that was true costs a replay, so the next waits this long.
constexpr auto probePause = 200ms;
/// A quick run counts no steps, so its place cannot be found again. After this many, a group that
/// is stuck in a loop is back in that loop.
constexpr uint64_t stepsBeforeAttention = 1'000'000;

/// A member function as the plain function that compiled code calls.
template <auto Member> struct Hook;
template <typename Result, typename... Arguments, Result (Execution::*Member)(Arguments...)>
struct Hook<Member> {
  static Result call(Execution *self, Arguments... arguments) {
    return (self->*Member)(arguments...);
  }
  static void *address() { return reinterpret_cast<void *>(&call); }
};

} // namespace

Execution::Execution(Program &program, launch::Launch &launch, Options chosen)
    : owner(program), symbols(program.symbols()), subject(launch), options(std::move(chosen)),
      allSites(symbols.sites.size(), 1), noSites(symbols.sites.size(), 0),
      globals(symbols.globals.size()) {
  compile();
}

Execution::~Execution() { halt(); }

void Execution::compile() {
  HookOptions hooks = owner.hookOptions();
  hooks.listener = this;
  hooks.computed = options.nonFinite;
  hasQuickCopy = !options.nonFinite &&
                 subject.global[0] * subject.global[1] * subject.global[2] >= smallestQuickLaunch;
  auto instrument = [&](llvm::Module &module) {
    insertHooks(module, hooks);
    if (hasQuickCopy)
      addQuickCopy(module, owner.symbols(), subject.kernel, options.probes, &quick,
                   options.attention);
  };
  engine::DebugPass pass{instrument,
                         {{hook::probe, Hook<&Execution::probe>::address()},
                          {hook::attend, Hook<&Execution::attend>::address()},
                          {hook::enter, Hook<&Execution::enter>::address()},
                          {hook::variable, Hook<&Execution::declare>::address()},
                          {hook::global, Hook<&Execution::declareGlobal>::address()},
                          {hook::statement, Hook<&Execution::statement>::address()},
                          {hook::leave, Hook<&Execution::leave>::address()},
                          {hook::computed, Hook<&Execution::computed>::address()}}};
  engine::RunOptions run = options.run;
  run.print = [this](std::string_view text) { print(text); };
  machine = std::make_unique<engine::DebugTarget>(owner.code(), subject, run, pass);
  launch::Size3 size = machine->localSize();
  items.assign(size[0] * size[1] * size[2], {});
  globalsKnown = false;
  checkpoints.clear();
  checkpoint(0);
}

void Execution::watchNonFinite() {
  if (std::exchange(options.nonFinite, true))
    return;
  bool wasRunning = isRunning();
  halt();
  machine->restore(*checkpoints[0]);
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

void Execution::restart(uint64_t group) {
  bool untouched = !runner && checkpoints.size() == 1 && now == Moment();
  halt();
  const auto &[first, state] = *std::prev(checkpoints.upper_bound(group));
  if (!untouched)
    machine->restore(*state);
  auto isBefore = [start = first](const Edit &edit) { return edit.moment.group < start; };
  nextEdit = std::ranges::partition_point(edits, isBefore) - edits.begin();
  runner = std::make_unique<Coroutine>([this, start = first] {
    machine->run({.groupStarted = [this](uint64_t started) { startGroup(started); },
                  .itemResumed = [this](unsigned index) { running = &items[index]; },
                  .found = [this](const findings::Finding &finding) { find(finding); },
                  .stored =
                      [this](engine::Pointer at, uint64_t size) {
                        if (observer->stored && now.group >= firstObservedGroup)
                          observer->stored(at, size);
                      }},
                 start);
  });
}

bool Execution::advance(const Observer &watching) {
  if (!runner)
    restart(0);
  if (runner->hasEnded())
    return false;
  observer = &watching;
  delivered = now.group < firstObservedGroup ? &noSites
              : watching.sites               ? watching.sites
                                             : &allSites;
  // The time spent stopped is no reason for a checkpoint.
  nextCheckpoint = std::max(nextCheckpoint, Clock::now() + shortestInterval);
  for (runner->resume(); std::exchange(slowingDown, false); runner->resume()) {
    // What stops a replay, such as a probe that reads an unset value, could stop each next one too.
    hasQuickCopy &= now.group >= firstObservedGroup;
    slowGroup = now.group;
    deafUntil = {now.group, stepsBeforeAttention};
    firstObservedGroup = std::max(firstObservedGroup, now.group);
    nextProbe = Clock::now() + probePause;
    restart(now.group);
  }
  firstObservedGroup = 0;
  deafUntil = {};
  if (observerFailure)
    std::rethrow_exception(std::exchange(observerFailure, nullptr));
  return isRunning();
}

bool Execution::advanceFrom(uint64_t group, const Observer &watching) {
  if (!isRunning() || group <= now.group)
    restart(group);
  firstObservedGroup = group;
  return advance(watching);
}

void Execution::seek(Moment moment) {
  if (isRunning() && moment == latest.moment)
    return;
  Observer arrival{[&](const Event &event) { return event.moment >= moment; }};
  if (isRunning() && moment.group == now.group && moment > now)
    advance(arrival);
  else
    advanceFrom(moment.group, arrival);
}

void Execution::write(engine::Pointer at, unsigned index, std::span<const uint8_t> bytes) {
  if (!isRunning())
    fail("the launch has ended");
  if (!machine->write(at, index, bytes))
    fail("cannot write memory at address {:#x}", at);
  edits.resize(nextEdit);
  edits.push_back({now, at, index, {bytes.begin(), bytes.end()}});
  ++nextEdit;
  checkpoints.erase(checkpoints.upper_bound(now.group), checkpoints.end());
  shown = printed;
  std::erase_if(firstNonFinite, [&](const auto &entry) { return entry.second > now; });
  while (!firstFound.empty() && firstFound.back() > now) {
    firstFound.pop_back();
    found.pop_back();
  }
}

void Execution::checkpoint(uint64_t group) {
  Clock::time_point start = Clock::now();
  if (checkpoints.size() == keptCheckpoints) {
    auto distance = [&](const auto &entry) {
      return std::max(entry.first, group) - std::min(entry.first, group);
    };
    checkpoints.erase(
        std::ranges::max_element(std::next(checkpoints.begin()), checkpoints.end(), {}, distance));
  }
  checkpoints[group] = machine->save();
  Clock::time_point end = Clock::now();
  nextCheckpoint =
      end + std::max<Clock::duration>((end - start) * runsPerCheckpoint, shortestInterval);
}

bool Execution::wantsAttention() const { return *options.attention && now >= deafUntil; }

bool Execution::mayRunQuickly(uint64_t group) const {
  bool isEdited = nextEdit < edits.size() && edits[nextEdit].moment.group == group;
  if (!hasQuickCopy || group == slowGroup || isEdited || wantsAttention())
    return false;
  return group < firstObservedGroup ||
         (observer->probe && Clock::now() >= nextProbe && observer->mayProbe());
}

void Execution::slowDown() {
  slowingDown = true;
  machine->abort();
}

void Execution::attend() {
  if (wantsAttention())
    slowDown();
}

void Execution::probe(uint32_t site) {
  if (now.group < firstObservedGroup || slowingDown)
    return;
  Frame &frame = running->frames.back();
  frame.site = site;
  latest = {.moment = now,
            .item = static_cast<unsigned>(running - items.data()),
            .site = site,
            .isFirst = std::exchange(frame.line, symbols.sites[site].position).line == 0};
  if (observer->probe(latest))
    slowDown();
}

void Execution::startGroup(uint64_t group) {
  now = {group};
  quick = mayRunQuickly(group);
  printed = {group, 0};
  for (Item &each : items) {
    each.frames.clear();
    each.addresses.clear();
    each.lastStep = 0;
  }
  delivered = group < firstObservedGroup ? &noSites : observer->sites ? observer->sites : &allSites;
  machine->watchStores(observer->stored && group >= firstObservedGroup);
  // A group that was sought once is likely to be sought again.
  if (!checkpoints.contains(group) &&
      (group == firstObservedGroup || Clock::now() >= nextCheckpoint))
    checkpoint(group);
}

void Execution::deliver(Event event) {
  event.moment = now;
  event.item = running - items.data();
  for (; nextEdit < edits.size() && edits[nextEdit].moment <= now; ++nextEdit)
    machine->write(edits[nextEdit].at, edits[nextEdit].item, edits[nextEdit].bytes);
  bool seen = event.kind != Event::Kind::Statement || (*delivered)[event.site];
  if (halting || !(wantsAttention() || (seen && now.group >= firstObservedGroup)))
    return;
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
    machine->watchStores(observer->stored && now.group >= firstObservedGroup);
}

void Execution::print(std::string_view text) {
  ++printed.second;
  if (printed <= shown || halting)
    return;
  shown = printed;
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
  now = {now.group, now.step + 1};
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
  running = &items[machine->currentItem()];
  deliver({.kind = Event::Kind::Finding,
           .site = running->frames.empty() ? 0 : running->frames.back().site,
           .isFirst = firstFound[index] == now,
           .finding = index});
}

uint32_t Execution::enter(uint32_t function) {
  const Function &entered = symbols.functions[function];
  auto first = static_cast<uint32_t>(running->addresses.size());
  running->frames.push_back({function, entered.firstSite, first, now.step});
  running->addresses.resize(first + entered.variables.size());
  return !std::exchange(globalsKnown, true);
}

void Execution::declare(uint32_t variable, engine::Pointer address) {
  running->addresses[running->frames.back().firstAddress + variable] = address;
}

void Execution::declareGlobal(uint32_t global, engine::Pointer address) {
  globals[global] = address;
}

void Execution::statement(uint32_t site) {
  Frame &frame = running->frames.back();
  Position line = symbols.sites[site].position;
  Position before = std::exchange(frame.line, line);
  frame.site = site;
  running->lastStep = ++now.step;
  now.extra = 0;
  if ((*delivered)[site] || nextEdit < edits.size() ||
      options.attention->load(std::memory_order_relaxed))
    deliver({.site = site, .newLine = before != line, .isFirst = before.line == 0});
}

void Execution::leave(engine::Pointer address) {
  const Frame &frame = running->frames.back();
  if (keepsResults && address != 0) {
    uint64_t size = symbols.functions[frame.function].returns->size;
    result = std::make_shared<Snapshot>(
        Snapshot{std::vector<uint8_t>(size), std::vector<uint8_t>(size)});
    machine->read(address, running - items.data(), result->bytes, result->unset);
  }
  running->addresses.resize(frame.firstAddress);
  running->frames.pop_back();
}

void Execution::computed(uint32_t kind) {
  if (static_cast<NonFinite>(kind) == NonFinite::None)
    return;
  ++now.extra;
  const Frame &frame = running->frames.back();
  Moment &first = firstNonFinite.try_emplace(frame.line, now).first->second;
  first = std::min(first, now);
  deliver({.kind = Event::Kind::NonFinite,
           .site = frame.site,
           .isFirst = first == now,
           .result = static_cast<NonFinite>(kind)});
}

} // namespace kloupe::debug
