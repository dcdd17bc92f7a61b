// Each step has a probe, and a second one if it is an access, a branch or a barrier.
#include "front/amd/counting.h"

#include "device/counter.h"
#include "front/amd/execute/wave_code.h"
#include "front/amd/memory/transfer.h"
#include "support/text.h"

#include <algorithm>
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

Tally::Branch branchOf(const Step &step, std::span<const Step> earlier) {
  if (isOneOf(step.operands->name, "s_cbranch_scc* s_cbranch_vcc*"))
    return Tally::Branch::Jump;
  return narrowsExec(step, earlier) ? Tally::Branch::Split : Tally::Branch::None;
}

Tally addProbes(const Step &step, const LoadedKernel &kernel, uint32_t place,
                std::vector<Probe> &probes) {
  probes.push_back(
      {.place = place,
       .operations = operationsOfStep(step, kernel.target),
       .text = std::string(trim(step.instruction->mnemonic + ' ' + step.instruction->operands))});
  const Transfer &transfer = step.transfer;
  if (transfer.access != model::Access::None && transfer.addressing != Addressing::Scratch &&
      step.run == chooseVectorTransfer(transfer, kernel.target)) {
    probes.push_back({.kind = Probe::Kind::Access, .place = place, .use = useOf(transfer)});
    return {.access = static_cast<uint32_t>(probes.size() - 1)};
  }
  if (isOneOf(step.operands->name, "s_barrier s_barrier_wait"))
    probes.push_back({.kind = Probe::Kind::Barrier, .place = place});
  const Tally::Branch branch = branchOf(step, std::span(kernel.steps).first(step.index));
  if (branch != Tally::Branch::None)
    probes.push_back({.kind = Probe::Kind::Branch, .place = place, .ways = 2});
  return {.branch = branch};
}

/// Whether every wave that runs it goes on to the next step with the same lanes.
bool leadsOn(const Step &step) {
  return !step.writesExec() && step.refusal.empty() &&
         (step.role == Step::Role::Idle || step.role == Step::Role::Wait ||
          (step.role == Step::Role::Work &&
           (step.operation.hasLink || step.transfer.access != model::Access::None)));
}

} // namespace

std::unique_ptr<engine::Code> makeCountedCode(const std::shared_ptr<const LoadedKernel> &kernel,
                                              const engine::Kernel &described) {
  engine::CountingPlan plan{.arch = kernel->target.arch, .inRows = true};
  const std::vector<bool> isEntered = findEntered(kernel->steps, kernel->entry);
  std::vector<Tally> tallies;
  const bool countsEach = takesOnlyTheLongWay();
  bool isOpen = false;
  for (const Step &step : kernel->steps) {
    if (!isOpen || isEntered[step.index])
      plan.stretches.push_back({.firstProbe = static_cast<uint32_t>(plan.probes.size())});
    Tally &tally = tallies.emplace_back();
    if (step.operands && !step.instruction->padding)
      tally = addProbes(step, *kernel, described.info.sites[step.site()].place, plan.probes);
    tally.stretch = plan.stretches.size() - 1;
    plan.stretches.back().endProbe = plan.probes.size();
    isOpen = !countsEach && leadsOn(step) && tally.branch == Tally::Branch::None;
  }
  return engine::withCounting(
      std::make_unique<WaveCode>(kernel, described.variant, std::move(tallies)), std::move(plan));
}

} // namespace kloupe::amd
