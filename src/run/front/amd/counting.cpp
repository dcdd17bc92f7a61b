// Each step has a probe, and a second one if it is an access, a branch or a barrier.
#include "front/amd/counting.h"

#include "device/counter.h"
#include "device/group.h"
#include "front/amd/load/dispatch.h"
#include "front/amd/memory/transfer.h"
#include "support/text.h"

#include <charconv>

namespace kloupe::amd {
namespace {

using engine::Operations;
using engine::operationsOf;
using engine::Probe;
using engine::Work;
using Addressing = Transfer::Addressing;

constexpr std::string_view notArithmetic =
    "v_mov* v_cndmask* v_cmp* v_cvt* v_read* v_write* v_perm* v_swap* v_accvgpr* v_pack* "
    "v_pk_mov* v_nop v_dual_mov* v_dual_cndmask*";

unsigned numberAt(std::string_view name, size_t position) {
  unsigned number = 0;
  std::from_chars(name.begin() + std::min(position, name.size()), name.end(), number);
  return number;
}

Operations operationsOfName(std::string_view name) {
  if (!name.starts_with("v_") || isOneOf(name, notArithmetic))
    return {};
  const Work work = contains(name, "_f64")   ? Work::Double
                    : contains(name, "_f32") ? Work::Float
                    : contains(name, "f16")  ? Work::Half
                                             : Work::Integer;
  if (const size_t dot = name.find("_dot"); dot != std::string_view::npos)
    return operationsOf(work, 2 * numberAt(name, dot + 4));
  const bool adds = contains(name, "_fma") || contains(name, "_mad") || contains(name, "_mac");
  return operationsOf(work, (adds ? 2 : 1) * (name.starts_with("v_pk_") ? 2 : 1));
}

Operations operationsOfStep(const Step &step, const Target &target) {
  const model::Instruction &instruction = *step.instruction;
  const std::string_view name = instruction.mnemonic;
  if (instruction.unit == model::Unit::Transcendental)
    return operationsOf(Work::Special, 1);
  if (const size_t times = name.find('x');
      instruction.unit == model::Unit::Matrix && times != std::string_view::npos) {
    // Each cell of the result takes K multiply-adds. Some instructions make several blocks.
    const unsigned cells =
        contains(name, "mfma") && !contains(name, "f64")
            ? step.operands->result.count
            : numberAt(name, name.rfind('_', times) + 1) * numberAt(name, times + 1) / target.lanes;
    return operationsOf(Work::Matrix,
                        2 * std::max(cells, 1U) * numberAt(name, name.find('x', times + 1) + 1));
  }
  Operations operations = operationsOfName(name);
  if (const size_t second = instruction.operands.find("v_dual_"); second != std::string::npos) {
    const Operations more =
        operationsOfName(split(std::string_view(instruction.operands).substr(second), ' ').front());
    std::ranges::transform(operations, more, operations.begin(), std::plus());
  }
  return operations;
}

/// Whether it starts an `if` or leaves a loop for some lanes, rather than turning to the `else` or
/// joining them again.
bool narrowsExec(const Step &step, std::span<const Step> earlier) {
  constexpr size_t reach = 3;
  const std::string_view name = step.operands->name;
  if (isOneOf(name, "s_and_saveexec* v_cmpx*"))
    return true;
  const Operand &result = step.operation.result;
  if (!result.isScalar() || result.index != place::exec)
    return false;
  if (!name.starts_with("s_mov_b"))
    return isOneOf(name, "s_and_b* s_andn2_b* s_and_not1_b*");
  const Operand &source = step.operation.sources[0];
  return std::ranges::any_of(earlier.last(std::min(reach, earlier.size())), [&](const Step &other) {
    return other.operands && other.operands->name.starts_with("s_and_b") && source.isScalar() &&
           other.operation.result.index == source.index;
  });
}

engine::MemoryUse useOf(const Transfer &transfer) {
  const uint32_t size = transfer.channels != 0 ? 4 * transfer.channels : transfer.bytes;
  engine::MemoryUse use{size, size, transfer.access != model::Access::Store,
                        transfer.access != model::Access::Load};
  if (transfer.addressing != Addressing::Flat)
    use.space =
        transfer.addressing == Addressing::Local ? engine::Space::Local : engine::Space::Global;
  return use;
}

/// Leaves out scratch, the launch's own blocks, and what lies past the end of a buffer.
void countAccess(const Machine &machine, uint32_t probe, const Addresses &addresses) {
  std::array<uint64_t, mostLanes> onDevice;
  LaneMask lanes = 0;
  const LocalRange *range = nullptr;
  forEachLane(addresses.lanes, [&](unsigned lane) {
    uint64_t address = addresses.at[lane];
    if (address >= privateAperture || machine.dispatch.blockAt(address) ||
        ((addresses.clipped >> lane & 1) != 0 && addresses.inRange[lane] == 0))
      return;
    if (address >= sharedAperture) {
      // One range for all lanes keeps the distances between them, which decide the banks.
      const auto offset = static_cast<int64_t>(address - sharedAperture);
      range = range ? range : &machine.dispatch.localRangeAt(offset);
      address = machine.group.object(range->object).address + (offset - range->offset);
    }
    onDevice[lane] = address;
    lanes |= LaneMask{1} << lane;
  });
  engine::runningCounter().access(probe, lanes, onDevice);
}

class StepCounter {
public:
  StepCounter(const LoadedKernel &kernel, const engine::KernelInfo &info,
              engine::CountingPlan &plan) {
    for (const Step &step : kernel.steps) {
      Entry &entry = entries.emplace_back(Entry{static_cast<uint32_t>(plan.probes.size())});
      if (!step.operands || step.instruction->padding)
        continue;
      const uint32_t place = info.sites[step.site()].place;
      plan.probes.push_back({.place = place,
                             .operations = operationsOfStep(step, kernel.target),
                             .text = std::string(trim(step.instruction->mnemonic + ' ' +
                                                      step.instruction->operands))});
      entry.role = roleOf(step, kernel);
      if (entry.role == Role::Access)
        plan.probes.push_back(
            {.kind = Probe::Kind::Access, .place = place, .use = useOf(step.transfer)});
      else if (entry.role == Role::Barrier)
        plan.probes.push_back({.kind = Probe::Kind::Barrier, .place = place});
      else if (entry.role != Role::Plain)
        plan.probes.push_back({.kind = Probe::Kind::Branch, .place = place, .ways = 2});
    }
  }

  void operator()(Machine &machine, const Step &step) const {
    const auto [probe, role] = entries[step.index];
    engine::Counter &counter = engine::runningCounter();
    const LaneMask before = machine.exec() & lowBits(machine.lastLane + 1);
    if (role != Role::None)
      counter.execute(probe, before);
    if (role == Role::Access)
      return runWatchedTransfer(machine, step, [&, own = probe + 1](const Addresses &addresses) {
        countAccess(machine, own, addresses);
      });
    step.run(machine, step);
    if (role == Role::Barrier)
      counter.execute(probe + 1, before);
    if ((role == Role::Jump || role == Role::Split) && before != 0) {
      const LaneMask taken = role == Role::Split                ? machine.exec() & before
                             : machine.wave.next == step.target ? before
                                                                : 0;
      counter.branch(probe + 1, std::array{taken, before & ~taken});
    }
  }

private:
  enum class Role : uint8_t { None, Plain, Access, Barrier, Jump, Split };
  struct Entry {
    uint32_t probe = 0;
    Role role = Role::None;
  };

  static Role roleOf(const Step &step, const LoadedKernel &kernel) {
    const Transfer &transfer = step.transfer;
    if (transfer.access != model::Access::None && transfer.addressing != Addressing::Scratch &&
        step.run == chooseVectorTransfer(transfer, kernel.target))
      return Role::Access;
    if (isOneOf(step.operands->name, "s_barrier s_barrier_wait"))
      return Role::Barrier;
    if (isOneOf(step.operands->name, "s_cbranch_scc* s_cbranch_vcc*"))
      return Role::Jump;
    return narrowsExec(step, std::span(kernel.steps).first(step.index)) ? Role::Split : Role::Plain;
  }

  std::vector<Entry> entries;
};

} // namespace

std::unique_ptr<engine::Code> withCounting(std::unique_ptr<WaveCode> code,
                                           const engine::KernelInfo &info) {
  engine::CountingPlan plan{.arch = code->kernel->target.arch};
  code->runStep = StepCounter(*code->kernel, info, plan);
  return engine::withCounting(std::move(code), std::move(plan));
}

} // namespace kloupe::amd
