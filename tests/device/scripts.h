// A front end for tests, whose kernel is a list of steps for each work-item. It tells an observer
// of each step as it happens.
#pragma once

#include "device/group.h"
#include "engine/engine.h"

#include <bit>

namespace kloupe::engine::test {

constexpr uint32_t subGroupSize = 3;
/// Of four bytes, in the one buffer and in the one local variable.
constexpr uint32_t cells = 8;

struct Step {
  enum Kind : uint8_t { Read, Write, Load, Store, Add, Lock, Await, Fence, Barrier };

  Kind kind = Read;
  Site site; ///< For its order, scope, flags and party.
  bool isLocal = false;
  uint32_t cell = 0;
  uint32_t value = 0;
  uint32_t mask = 0; ///< Of a barrier for some lanes.
  bool isLeftOut = false;
};

struct Script {
  uint32_t groups = 1;
  uint32_t groupSize = 1;
  std::vector<Step> steps;
  /// For each work-item of the launch, the numbers of its steps.
  std::vector<std::vector<uint32_t>> items;
};

class Observer {
public:
  virtual ~Observer() = default;
  /// `changes` unless it is a write of the value that was there, or a lock that was taken already.
  virtual void accessed(uint32_t item, uint32_t step, bool changes) = 0;
  virtual void fenced(uint32_t item, uint32_t step) = 0;
  /// The work-item goes on from a barrier.
  virtual void passed(uint32_t item, uint32_t step) = 0;
};

class ScriptCode final : public Code {
public:
  static constexpr uint32_t buffer = 1;
  static constexpr uint32_t tile = 2;

  ScriptCode(const Script &steps, Observer &listener) : script(steps), observer(listener) {
    spillSize = sizeof(uint32_t);
  }

  /// Each step has two sites. The second is that of a lock's failure; the very last is for
  /// yielding.
  static uint32_t siteOf(uint32_t step) { return 1 + 2 * step; }

  void step(abi::Context &context, uint32_t begin, uint32_t end) const override {
    for (context.item = begin; context.item < end; ++context.item) {
      abi::ItemState &state = context.states[context.item];
      if (state == abi::itemFinished)
        continue;
      uint32_t &next = reinterpret_cast<uint32_t *>(context.spills)[context.item];
      const uint32_t item = context.group->index * script.groupSize + context.item;
      const std::vector<uint32_t> &steps = script.items[item];
      if (state == abi::itemFresh)
        next = 0;
      else if (script.steps[steps[next]].kind == Step::Barrier)
        observer.passed(item, steps[next++]);
      while (next < steps.size() && take(*context.group, item, steps[next], state))
        ++next;
      if (next == steps.size())
        state = abi::itemFinished;
    }
  }

private:
  /// False if the work-item has to wait.
  bool take(Group &group, uint32_t item, uint32_t number, abi::ItemState &state) const {
    const Step &step = script.steps[number];
    const uint32_t site = siteOf(number);
    if (step.isLeftOut)
      return true;
    if (step.kind == Step::Barrier) {
      std::memcpy(group.operands(site, group.context.item)[0].bytes.data(), &step.mask, 4);
      state = site;
      return false;
    }
    if (step.kind == Step::Fence) {
      group.races.order.fence(group.context.item, group.info.sites[site], *step.site.fences);
      observer.fenced(item, number);
      return true;
    }

    const Location at{group.object(step.isLocal ? tile : buffer), 4 * uint64_t{step.cell}};
    uint32_t old = 0;
    std::memcpy(&old, at.object.data + at.offset, 4);
    uint32_t value = step.value;
    const Carried bytes{{reinterpret_cast<uint8_t *>(&value), 4}};
    const bool isRefused = step.kind == Step::Lock && old != 0;
    if (step.kind == Step::Write || step.kind == Step::Store)
      group.store(site, at, bytes);
    else if (step.kind == Step::Add || (step.kind == Step::Lock && !isRefused))
      group.update(site, at, 4, [](uint64_t before) { return before + 1; });
    else
      group.load(isRefused ? site + 1 : site, at, bytes);
    observer.accessed(item, number, step.kind == Step::Write ? old != step.value : !isRefused);
    if (!isRefused && (step.kind != Step::Await || old != 0))
      return true;
    state = uint64_t{1} << 32 | (group.info.sites.size() - 1);
    return false;
  }

  const Script &script;
  Observer &observer;
};

/// Orders the lanes that its mask names.
class LaneBarrier final : public Service {
  void run(Group &group, uint32_t site, Items items) const override {
    group.races.order.meet(items, *group.info.sites[site].fences);
  }
  bool ordersMemory() const override { return true; }
};

class ScriptFrontEnd final : public FrontEnd {
public:
  ScriptFrontEnd(const Script &steps, Observer &listener) : script(steps), observer(listener) {
    signatures.push_back({"k", {{.kind = Parameter::Kind::Pointer, .space = Space::Global}}});
  }

  Kernel compile(const Signature &, const Variant &variant, const DebugPass *) const override {
    Kernel kernel{{.name = "k", .firstArgument = ScriptCode::buffer}, variant};
    KernelInfo &info = kernel.info;
    info.suspends = info.waitsForGroups = true;
    info.subGroupSize = subGroupSize;
    info.exchangeSize = sizeof(abi::Exchange);
    const Usage usage{.read = true, .written = true, .atomic = true, .granule = 4};
    info.objects.push_back(
        {.home = ObjectInfo::Home::Argument, .space = Space::Global, .usage = usage});
    info.objects.push_back({.home = ObjectInfo::Home::Group,
                            .space = Space::Local,
                            .size = 4 * cells,
                            .usage = usage});
    for (const Step &step : script.steps) {
      info.sites.push_back(step.site);
      info.sites.back().operands = {{.laneSize = 4}};
      if (step.site.party == Party::Lanes)
        info.sites.back().service = std::make_shared<LaneBarrier>();
      info.sites.emplace_back();
      if (step.kind == Step::Lock)
        info.sites.back() = {.operation = Operation::AtomicRead,
                             .acquires = step.site.acquires,
                             .scope = step.site.scope,
                             .fences = step.site.fences};
    }
    info.sites.push_back({.operation = Operation::Yield, .inSpinLoop = true});
    kernel.code = std::make_unique<ScriptCode>(script, observer);
    return kernel;
  }

private:
  const Script &script;
  Observer &observer;
};

inline Result run(const Script &script, Observer &observer) {
  launch::Launch launch{.kernel = "k",
                        .global = {uint64_t{script.groups} * script.groupSize, 1, 1},
                        .local = launch::Size3{script.groupSize, 1, 1},
                        .arguments = {launch::BufferArgument{.size = 4 * cells}},
                        .memory = {{std::vector<uint8_t>(4 * cells)}}};
  return Program(std::make_unique<ScriptFrontEnd>(script, observer))
      .run(launch, {.checks = {.uninitialized = false}});
}

} // namespace kloupe::engine::test
