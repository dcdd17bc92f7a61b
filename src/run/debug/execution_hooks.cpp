// The half of Execution that the kernel's code calls: it keeps each work-item's call stack.
#include "debug/execution.h"

#include <cmath>

namespace kloupe::debug {
namespace {

/// Reading the clock takes as long as several statements.
constexpr uint64_t stepsBetweenLooksAtTheClock = 1024;

/// A member function as the plain function that compiled code calls.
template <auto Member> struct Hook;
template <typename Result, typename... Arguments, Result (Execution::*Member)(Arguments...)>
struct Hook<Member> {
  static Result call(Execution *self, Arguments... arguments) {
    return (self->*Member)(arguments...);
  }
  static void *address() { return reinterpret_cast<void *>(&call); }
};

/// The index of the innermost frame that is a real call.
size_t lastCall(const std::vector<Frame> &frames) {
  size_t index = frames.size() - 1;
  while (frames[index].isInlined)
    --index;
  return index;
}

} // namespace

std::vector<std::pair<std::string, void *>> Execution::hookAddresses() const {
  return {{hook::probe, Hook<&Execution::probe>::address()},
          {hook::attend, Hook<&Execution::attend>::address()},
          {hook::enter, Hook<&Execution::enter>::address()},
          {hook::variable, Hook<&Execution::declare>::address()},
          {hook::global, Hook<&Execution::declareGlobal>::address()},
          {hook::statement, Hook<&Execution::statement>::address()},
          {hook::instruction, Hook<&Execution::instruction>::address()},
          {hook::leave, Hook<&Execution::leave>::address()},
          {hook::computed, Hook<&Execution::computed>::address()}};
}

void Execution::attend() {
  if (wantsAttention())
    slowDown();
}

void Execution::probe(uint32_t site) {
  if (now.epoch < observedAfter.epoch || slowingDown)
    return;
  Frame &frame = running->frames.back();
  frame.site = site;
  latest = {.moment = now,
            .group = progress.group,
            .item = static_cast<unsigned>(running - items->data()),
            .site = site,
            .isFirst = std::exchange(frame.line, symbols.sites[site].position).line == 0};
  if (observer->probe(latest))
    slowDown();
}

uint32_t Execution::enter(uint32_t function) {
  const Function &entered = symbols.functions[function];
  auto first = static_cast<uint32_t>(running->addresses.size());
  running->frames.push_back({function, entered.firstSite, first, now.step});
  running->addresses.resize(first + entered.slots);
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
  const Site &reached = symbols.sites[site];
  Position before = frame.line;
  if (!reached.isSilent)
    frame.line = reached.position;
  frame.site = site;
  running->lastStep = ++now.step;
  now.extra = 0;
  if (now.step % stepsBetweenLooksAtTheClock == 0 && checkpoints.isDue())
    wantsPause = true;
  if (((*delivered)[site] && now > observedAfter) || nextEdit < edits.size() ||
      options.attention->load(std::memory_order_relaxed))
    deliver({.site = site, .newLine = before != frame.line, .isFirst = before.line == 0});
}

/// Inlined calls get frames like any other. Where a caller's line changes, that is a step of its
/// own, so that `next` and breakpoints find the line even if all its code is the callee's.
void Execution::instruction(uint32_t index) {
  if (options.senses.nonFinite)
    checkResult();
  std::vector<Frame> &frames = running->frames;
  const std::vector<uint32_t> &path = symbols.instructions[index].sites;
  size_t depth = lastCall(frames);
  for (uint32_t site : path) {
    const Site &level = symbols.sites[site];
    if (depth < frames.size() && frames[depth].function != level.function)
      frames.resize(depth);
    if (depth == frames.size())
      frames.push_back({level.function, site, frames.back().firstAddress, now.step, {}, true});
    Frame &frame = frames[depth++];
    frame.site = site;
    if (site == path.back() || (frame.line != level.position && !level.isSilent)) {
      frames.resize(depth);
      statement(site);
    }
  }
}

/// Machine code announces no calls, so they are told from the instruction that ran last.
void Execution::beforeInstruction(uint32_t index) {
  std::vector<Frame> &frames = running->frames;
  uint32_t function = symbols.sites[symbols.instructions[index].sites.front()].function;
  model::Flow last = model::Flow::Call;
  if (!frames.empty())
    last = symbols.instructions[symbols.sites[frames.back().site].instruction].flow;
  if (last == model::Flow::Return && lastCall(frames) > 0)
    leave(0);
  // A tail call, or a jump that nothing marks as a call.
  bool hasJumped = last != model::Flow::Call && frames[lastCall(frames)].function != function;
  if (hasJumped)
    leave(0);
  if (last == model::Flow::Call || hasJumped) {
    enter(function);
    declare(0, engine::DebugTarget::registerWindow);
  }
  instruction(index);
}

void Execution::leave(engine::Pointer address) {
  running->frames.resize(lastCall(running->frames) + 1);
  const Frame &frame = running->frames.back();
  result = nullptr;
  if (keepsResults && address != 0) {
    uint64_t size = symbols.functions[frame.function].returns->size;
    result = std::make_shared<Snapshot>(
        Snapshot{std::vector<uint8_t>(size), std::vector<uint8_t>(size)});
    if (!machine->read(address, machine->currentItem(), result->bytes, result->unset))
      result = nullptr;
  }
  running->addresses.resize(frame.firstAddress);
  running->frames.pop_back();
}

void Execution::computed(uint32_t kind) {
  if (static_cast<NonFinite>(kind) != NonFinite::None)
    reportNonFinite(static_cast<NonFinite>(kind), machine->currentItem());
}

/// Looks at the float that the frame's last instruction computed, in each active lane.
void Execution::checkResult() {
  const Frame &frame = running->frames.back();
  const Instruction &last = symbols.instructions[symbols.sites[frame.site].instruction];
  if (last.floatSize == 0 || last.results.empty() || running->lastStep <= frame.enteredAfter)
    return;
  engine::Pointer address = running->addresses[frame.firstAddress] + last.results.front().offset;
  for (unsigned lane : companionsOf(machine->currentItem())) {
    Value value = Value::integer(symbols.types.number(Type::Kind::Float, last.floatSize), 0);
    uint64_t unset = 0;
    machine->read(address, lane, {reinterpret_cast<uint8_t *>(value.lanes.data()), last.floatSize},
                  {reinterpret_cast<uint8_t *>(&unset), last.floatSize});
    if (machine->isActive(lane) && unset == 0 && !std::isfinite(value.number()))
      return reportNonFinite(std::isnan(value.number()) ? NonFinite::Nan : NonFinite::Infinity,
                             lane);
  }
}

void Execution::reportNonFinite(NonFinite kind, unsigned workItem) {
  ++now.extra;
  const Frame &frame = running->frames.back();
  Moment &first = firstNonFinite.try_emplace(frame.line, now).first->second;
  first = std::min(first, now);
  deliver({.kind = Event::Kind::NonFinite,
           .item = workItem,
           .site = frame.site,
           .isFirst = first == now,
           .result = kind});
}

} // namespace kloupe::debug
