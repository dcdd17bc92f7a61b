#include "front/amd/execute/waits.h"

#include "device/group.h"
#include "front/amd/load/loaded_kernel.h"

namespace kloupe::amd {
namespace {

using analysis::Order;
using model::Counter;
using Kind = InFlight::Kind;

/// The highest count that proves it done.
uint32_t laterThan(Wave &wave, const InFlight &entry) {
  return entry.order == Order::Any ? 0 : wave.issuedOn(entry.counter, entry.order) - entry.serial;
}

template <typename Test> void settle(Wave &wave, Test isDone) {
  uint32_t kept = 0;
  SlotFilter pending;
  for (const InFlight &entry : std::span(wave.inFlight).first(wave.inFlightCount))
    if (!isDone(entry)) {
      pending.add(entry.filter);
      if (InFlight &place = wave.inFlight[kept++]; &place != &entry)
        place = entry;
    }
  wave.pending = pending;
  wave.inFlightCount = kept;
}

/// The hardware holds an operation back rather than let its counter overflow.
void settleByCapacity(Wave &wave, const Target &target) {
  constexpr uint8_t exportCapacity = 7;
  model::Waits waits;
  for (size_t index = 0; index < model::counterCount; ++index)
    waits.limits[index] = target.waitRules.capacityOf(static_cast<Counter>(index));
  waits[Counter::Export] = exportCapacity;
  wait(wave, waits);
}

[[gnu::always_inline]] inline void add(Wave &wave, const Target &target, const Step &step,
                                       const InFlight &given, const Operand &registers) {
  if (wave.inFlightCount == Wave::mostInFlight) [[unlikely]]
    settleByCapacity(wave, target);
  if (wave.inFlightCount == Wave::mostInFlight) [[unlikely]]
    settle(wave,
           [isFirst = true](const InFlight &) mutable { return std::exchange(isFirst, false); });
  InFlight &entry = wave.inFlight[wave.inFlightCount++] = given;
  entry.step = step.index;
  entry.serial = wave.issuedOn(entry.counter, entry.order);
  entry.firstSlot = registers.index + (registers.isVector() ? place::scalarCount : 0);
  entry.slots = registers.count;
  entry.halves = registers.part == model::AmdPart::Whole     ? 3
                 : registers.part == model::AmdPart::LowHalf ? 1
                                                             : 2;
  SlotFilter filter;
  filter.add(entry.firstSlot, entry.slots);
  entry.filter = filter;
  wave.pending.add(filter);
}

std::string cureFor(Machine &machine, const InFlight &entry, uint32_t count) {
  return fmt::format("put `{}` before it{}",
                     analysis::spellWait(entry.counter, count, machine.target.generation),
                     entry.order == Order::Any
                         ? "; no higher count will do, since that load may finish out of order"
                         : "");
}

bool conflicts(const Step *steps, const Step &step, const Target &target, const InFlight &entry,
               RegisterUse use, LaneMask lanes) {
  if (use.slot - unsigned{entry.firstSlot} >= entry.slots || (use.halves & entry.halves) == 0 ||
      (use.slot >= place::scalarCount && (entry.lanes & lanes) == 0))
    return false;
  if (entry.kind == Kind::StoreData)
    return use.writes && !step.operands->isVectorMemory();
  return !use.writes ||
         !target.waitRules.landsAfter(*step.instruction, *steps[entry.step].instruction);
}

/// Reports the use that needs the strongest wait on one counter. False if there is none.
bool reportEarlyUse(Machine &machine, std::span<const RegisterUse> uses) {
  Wave &wave = machine.wave;
  const LaneMask lanes = machine.current->crossesLanes ? machine.allLanes : machine.exec();
  const InFlight *worst = nullptr;
  RegisterUse worstUse;
  for (const InFlight &entry : std::span(wave.inFlight).first(wave.inFlightCount))
    for (RegisterUse use : uses)
      if (conflicts(machine.steps, *machine.current, machine.target, entry, use, lanes) &&
          (!worst ||
           (worst->counter == entry.counter && laterThan(wave, entry) < laterThan(wave, *worst)))) {
        worst = &entry;
        worstUse = use;
      }
  if (!worst)
    return false;
  const uint32_t count = laterThan(wave, *worst);
  const std::string &earlier = machine.kernel.steps[worst->step].instruction->mnemonic;
  std::optional<unsigned> lane;
  if (worstUse.slot >= place::scalarCount)
    lane = std::countr_zero(worst->lanes & lanes);
  machine.report(findings::FindingKind::MissingWait, lane, [&](findings::Finding &finding) {
    finding.message = fmt::format(
        "{} {} {} before {} has {} it; {}", machine.current->instruction->mnemonic,
        worstUse.writes ? "overwrites" : "reads", machine.nameOf(worstUse.slot), earlier,
        worst->kind == Kind::StoreData ? "read" : "filled", cureFor(machine, *worst, count));
    finding.related = {fmt::format("this {} is still in flight", earlier),
                       machine.stackOf(worst->step)};
  });
  model::Waits cure;
  cure[worst->counter] = count;
  wait(wave, cure);
  return true;
}

} // namespace

void issue(Wave &wave, const Target &target, const Step &step, LaneMask lanes,
           LaneMask localLanes) {
  const model::Instruction &instruction = *step.instruction;
  if (instruction.counters == 0)
    return;
  const Counter counter = step.counter;
  const bool isFlat = instruction.space == model::Space::Generic;
  // From gfx10 on, a flat access keeps its place among the LDS operations too.
  const Order localOrder = target.generation >= 10 ? Order::Local : Order::Any;
  ++wave.issuedOn(counter, localLanes == lanes && lanes != 0 && localOrder == Order::Any
                               ? Order::Any
                               : step.order);
  if (isFlat)
    ++wave.issuedOn(Counter::Local, localOrder);

  const Transfer &transfer = step.transfer;
  const Operand &result = transfer.result ? transfer.result : step.operation.result;
  if (result.isVector() || result.isScalar()) {
    if ((lanes & ~localLanes) != 0)
      add(wave, target, step,
          {.lanes = lanes & ~localLanes, .counter = counter, .order = step.order}, result);
    if (localLanes != 0)
      add(wave, target, step, {.lanes = localLanes, .counter = Counter::Local, .order = localOrder},
          result);
  }
  if (transfer.access == model::Access::None || transfer.access == model::Access::Load)
    return;
  if (transfer.addressing == Transfer::Addressing::Local ? lanes != 0 : localLanes != 0) {
    // Whatever covers this write covers the earlier ones of its order.
    const Order order = isFlat ? localOrder : step.order;
    settle(wave, [&](const InFlight &entry) {
      return entry.kind == Kind::LdsWrite && entry.order == order;
    });
    add(wave, target, step,
        {.lanes = isFlat ? localLanes : lanes,
         .counter = Counter::Local,
         .order = order,
         .kind = Kind::LdsWrite},
        {});
  }
  // gfx6 reads a store's data after the instruction has been issued.
  if (target.generation == 6 && step.operands->isVectorMemory()) {
    ++wave.issuedOn(Counter::Export, Order::Vector);
    add(wave, target, step,
        {.lanes = lanes,
         .storeSerial = wave.issuedOn(counter, step.order),
         .counter = Counter::Export,
         .order = Order::Vector,
         .kind = Kind::StoreData},
        transfer.data[0]);
  }
}

void wait(Wave &wave, const model::Waits &waits) {
  auto covers = [&](Counter counter, uint32_t later) {
    return waits[counter] != model::Waits::any && later >= waits[counter];
  };
  settle(wave, [&](const InFlight &entry) {
    return covers(entry.counter, laterThan(wave, entry)) ||
           (entry.kind == Kind::StoreData &&
            covers(Counter::VectorLoad,
                   wave.issuedOn(Counter::VectorLoad, Order::Vector) - entry.storeSerial));
  });
}

bool mayComeEarly(Wave &wave, std::span<const Step> steps, const Step &step, const Target &target) {
  const bool isBarrier = step.role == Step::Role::Barrier;
  if (!isBarrier && !step.usesFilter.mayShare(wave.pending) &&
      wave.inFlightCount < Wave::mostInFlight / 2)
    return false;
  settleByCapacity(wave, target);
  return std::ranges::any_of(
      std::span(wave.inFlight).first(wave.inFlightCount), [&](const InFlight &entry) {
        return (isBarrier && entry.kind == Kind::LdsWrite) ||
               std::ranges::any_of(step.uses, [&](RegisterUse use) {
                 return conflicts(steps.data(), step, target, entry, use, ~LaneMask{0});
               });
      });
}

void checkUses(Machine &machine, std::span<const RegisterUse> uses) {
  settleByCapacity(machine.wave, machine.target);
  while (reportEarlyUse(machine, uses)) {
  }
}

void checkIndexedUses(Machine &machine, std::span<const Operand> sources, const Operand &result) {
  if (machine.wave.inFlightCount == 0)
    return;
  std::vector<RegisterUse> uses;
  for (const Operand &source : sources)
    addUses(uses, source, false, true);
  addUses(uses, result, true, true);
  checkUses(machine, uses);
}

void checkBarrier(Machine &machine) {
  Wave &wave = machine.wave;
  if (wave.inFlightCount == 0 || machine.group.context.items == 1)
    return;
  settleByCapacity(machine.wave, machine.target);
  settle(wave, [&](const InFlight &entry) {
    if (entry.kind != Kind::LdsWrite)
      return false;
    machine.report(
        findings::FindingKind::MissingWait, std::countr_zero(entry.lanes),
        [&](findings::Finding &finding) {
          const std::string &earlier = machine.kernel.steps[entry.step].instruction->mnemonic;
          finding.message = fmt::format(
              "reaches the barrier before {} has written LDS, so other waves may not see it; {}",
              earlier, cureFor(machine, entry, laterThan(wave, entry)));
          finding.related = {fmt::format("this {} is still in flight", earlier),
                             machine.stackOf(entry.step)};
        });
    return true;
  });
}

} // namespace kloupe::amd
