// Instructions that move values between lanes, or between registers that an index chooses.
#include "front/amd/execute/machine.h"
#include "front/amd/execute/waits.h"

#include <algorithm>

namespace kloupe::amd {
namespace {

using findings::FindingKind;

/// Gives each of `lanes` the first source's value in the lane that `from` names, or else zero.
template <typename From>
void gather(Machine &machine, const Step &step, LaneMask lanes, From from) {
  const Operation &operation = step.operation;
  const VectorValue source = machine.readVector(operation.sources[0]);
  VectorValue result;
  forEachLane(lanes, [&](unsigned lane) {
    if (std::optional<unsigned> other = from(lane)) {
      result.bits[lane] = source.bits[*other];
      result.unset[lane] = source.unset[*other];
    }
  });
  machine.writeVector(operation.result.index, result, lanes,
                      machine.originOf(operation.sources[0]));
}

std::optional<unsigned> ifIn(LaneMask lanes, unsigned lane) {
  return lanes >> lane & 1 ? std::optional(lane) : std::nullopt;
}

unsigned chosenLane(Machine &machine, const Operand &choice) {
  if (!choice)
    return std::countr_zero(machine.exec()) % mostLanes;
  return machine.useScalar(choice, "the choice of a lane", machine.target.lanes - 1);
}

void runReadLane(Machine &machine, const Step &step) {
  const Operand &source = step.operation.sources[0];
  const unsigned lane = chosenLane(machine, step.operation.sources[1]);
  const VectorValue value = machine.readVector(source);
  machine.writeScalar(step.operation.result, {value.bits[lane], value.unset[lane]},
                      machine.originOf(source));
}

void runWriteLane(Machine &machine, const Step &step) {
  const unsigned chosen = chosenLane(machine, step.operation.sources[1]);
  gather(machine, step, LaneMask{1} << chosen, [](unsigned lane) { return std::optional(lane); });
}

void runPermuteRow(Machine &machine, const Step &step) {
  const Operation &operation = step.operation;
  const bool isVariable = contains(step.operands->name, "_var_");
  const unsigned otherRow = contains(step.operands->name, "x16") ? 16 : 0;
  const LaneMask exec = machine.exec(),
                 readable = step.operands->select & 1 ? machine.allLanes : exec;
  const VectorValue choices = machine.readVector(operation.sources[1]);
  const uint64_t high =
      isVariable ? 0 : machine.useScalar(operation.sources[2], "the choice of a lane");
  auto from = [&](unsigned lane) {
    const uint64_t choice =
        isVariable ? choices.bits[lane] : (high << 32 | choices.bits[lane]) >> 4 * (lane % 16);
    return ifIn(readable, ((lane & ~15U) ^ otherRow) | (choice & 15));
  };
  LaneMask written = exec;
  if ((step.operands->select & 2) == 0)
    forEachLane(exec, [&](unsigned lane) { written &= ~(LaneMask{!from(lane)} << lane); });
  gather(machine, step, written, from);
}

void runPermuteHalves(Machine &machine, const Step &step) {
  if (machine.target.lanes == 64)
    gather(machine, step, machine.exec(), [](unsigned lane) { return std::optional(lane ^ 32); });
}

/// Exchanges the odd runs of `distance` lanes of one register with the even runs of the other.
template <unsigned distance> void runSwap(Machine &machine, const Step &step) {
  const Operand &one = step.operation.result, &other = step.operation.bit;
  VectorValue first = machine.readVector(one), second = machine.readVector(other);
  const Origin origins[] = {machine.originOf(one), machine.originOf(other)};
  const bool isHalves = step.operands->name.ends_with("b16");
  const unsigned firstShift = one.part == model::AmdPart::HighHalf ? 16 : 0;
  const unsigned secondShift = other.part == model::AmdPart::HighHalf ? 16 : 0;
  VectorValue &partner = one.index == other.index ? first : second;
  for (unsigned lane = 0; lane < machine.target.lanes; ++lane)
    for (Lanes VectorValue::*plane : {&VectorValue::bits, &VectorValue::unset}) {
      if ((lane & distance) != 0)
        continue;
      uint32_t &left = (first.*plane)[lane + distance], &right = (partner.*plane)[lane];
      const uint32_t difference =
          (left >> firstShift ^ right >> secondShift) & (isHalves ? 0xffff : ~0U);
      left ^= difference << firstShift;
      right ^= difference << secondShift;
    }
  machine.writeVector(one.index, first, machine.exec(), origins[1]);
  machine.writeVector(other.index, partner, machine.exec(), origins[0]);
}

void runRelative(Machine &machine, const Step &step) {
  const Relative move = relativeOperands(machine, step);
  const auto &source = move.source, &result = move.result;
  if (machine.exec() == 0)
    return;
  if (!result)
    return machine.report(FindingKind::UndeclaredRegister, std::nullopt, [&](auto &finding) {
      finding.message = fmt::format("writes past the last VGPR, since m0 is {}", move.m0);
    });
  if (!source) {
    // Compilers read an element before they test its index.
    VectorValue nothing;
    nothing.unset.fill(machine.tracksUnset ? ~0U : 0);
    return machine.writeVector(result->index, nothing, machine.exec(),
                               {.kind = Origin::Kind::PastEnd, .step = step.index});
  }
  checkIndexedUses(machine, {&*source, 1}, *result);
  runOperation(machine,
               {.meaning = findMeaning("v_mov_b32"), .result = *result, .sources = {*source}});
}

unsigned swizzled(uint32_t pattern, unsigned lane, unsigned generation) {
  const unsigned mask = pattern & 31, within = lane & 31;
  if (pattern >= 0xe000 && generation >= 9)
    return (lane & 32) | reverseBits<uint32_t>(within) >> 27 >> std::popcount(mask) |
           (within & mask);
  if (pattern >= 0xc000 && generation >= 9) {
    const unsigned by = pattern >> 5 & 31;
    return (lane & 32) | (within & mask) |
           ((pattern & 0x400 ? within - by : within + by) & ~mask & 31);
  }
  if (pattern & 0x8000)
    return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  return (lane & 32) | (((within & mask) | (pattern >> 5 & 31)) ^ (pattern >> 10 & 31));
}

void runSwizzle(Machine &machine, const Step &step) {
  const LaneMask exec = machine.exec();
  gather(machine, step, exec, [&](unsigned lane) {
    return ifIn(exec, swizzled(step.operands->memory.offset, lane, machine.target.generation));
  });
  issue(machine, step, exec);
}

void runPermute(Machine &machine, const Step &step) {
  const LaneMask exec = machine.exec();
  const VectorValue addresses = machine.readVector(step.operation.sources[1]);
  // On gfx10 and gfx11, each half of a wave of 64 keeps to itself.
  const unsigned generation = machine.target.generation;
  const unsigned span = generation == 10 || generation == 11 ? 32 : machine.target.lanes;
  auto named = [&](unsigned lane) {
    return lane / span * span + (addresses.bits[lane] + step.operands->memory.offset) / 4 % span;
  };
  machine.useVector(step.operation.sources[1], exec, "the choice of a lane");
  if (contains(step.operands->name, "bpermute")) {
    const LaneMask readable = contains(step.operands->name, "_fi_") ? machine.allLanes : exec;
    gather(machine, step, exec, [&](unsigned lane) { return ifIn(readable, named(lane)); });
  } else {
    std::array<std::optional<unsigned>, mostLanes> senders;
    forEachLane(exec, [&](unsigned lane) { senders[named(lane)] = lane; });
    gather(machine, step, exec, [&](unsigned lane) { return senders[lane]; });
  }
  issue(machine, step, exec);
}

} // namespace

std::optional<Operand> indexed(const Machine &machine, Operand operand, uint64_t offset) {
  const uint64_t end = operand.isVector() ? machine.target.vgprs : place::vcc;
  if ((!operand.isVector() && !operand.isScalar()) || operand.index + offset + operand.count > end)
    return std::nullopt;
  operand.index += offset;
  return operand;
}

Relative relativeOperands(Machine &machine, const Step &step) {
  const std::string &name = step.operands->name;
  const uint64_t m0 = machine.useScalar(Operand::scalar(place::m0), "a register's index");
  const bool hasTwo = contains(name, "_2_");
  std::optional<Operand> source = step.operation.sources[0], result = step.operation.result;
  if (!contains(name, "movreld"))
    source = indexed(machine, *source, hasTwo ? m0 & 1023 : m0);
  if (!contains(name, "movrels_"))
    result = indexed(machine, *result, hasTwo ? m0 >> 16 & 1023 : m0);
  return {source, result, m0};
}

std::optional<unsigned> dppSourceOf(const model::AmdDpp &dpp, unsigned lane) {
  const uint32_t control = dpp.control;
  const unsigned row = lane & ~15U, within = lane & 15, by = control & 15;
  auto when = [](bool exists, unsigned from) {
    return exists ? std::optional(from) : std::nullopt;
  };
  if (dpp.kind == model::AmdDpp::Kind::Eights)
    return (lane & ~7U) | (control >> 3 * (lane & 7) & 7);
  if (control < 0x100)
    return (lane & ~3U) | (control >> 2 * (lane & 3) & 3);
  switch (control < 0x130 || control >= 0x150 ? control & ~15U : control) {
  case 0x100: // row_shl
    return when(within + by < 16, lane + by);
  case 0x110: // row_shr
    return when(within >= by, lane - by);
  case 0x120: // row_ror
    return row | ((within - by) & 15);
  case 0x130: // wave_shl
    return when(lane < 63, lane + 1);
  case 0x134: // wave_rol
    return (lane + 1) & 63;
  case 0x138: // wave_shr
    return when(lane > 0, lane - 1);
  case 0x13c: // wave_ror
    return (lane - 1) & 63;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return when(lane >= 16, row - 1);
  case 0x143: // row_bcast:31
    return when(lane >= 32, 31);
  case 0x150: // row_share, row_newbcast
    return row | by;
  case 0x160: // row_xmask
    return lane ^ by;
  default:
    return std::nullopt;
  }
}

bool prepareCrossLane(Step &step, const Target &target) {
  static constexpr std::pair<std::string_view, decltype(Step::run)> runs[] = {
      {"v_readlane_b32 v_readfirstlane_b32", runReadLane},
      {"v_writelane_b32", runWriteLane},
      {"v_permlane16_b32 v_permlanex16_b32 v_permlane16_var_b32 v_permlanex16_var_b32",
       runPermuteRow},
      {"v_permlane64_b32", runPermuteHalves},
      {"v_swap_b32 v_swap_b16", runSwap<0>},
      {"v_permlane16_swap_b32", runSwap<16>},
      {"v_permlane32_swap_b32", runSwap<32>},
      {"v_movrel*", runRelative},
      {"ds_swizzle_b32", runSwizzle},
      {"ds_permute_b32 ds_bpermute_b32 ds_bpermute_fi_b32", runPermute}};
  const model::AmdOperands &operands = *step.operands;
  auto found = std::ranges::find_if(
      runs, [&](const auto &row) { return isOneOf(operands.name, row.first); });
  if (found == std::end(runs))
    return false;
  step.run = found->second;
  step.crossesLanes = !isOneOf(operands.name, "v_swap_* v_movrel* v_readfirstlane_b32");
  Operation &operation = step.operation;
  operation.result = target.operandOf(operands.result);
  operation.bit = target.operandOf(operands.secondResult);
  for (size_t index = 0; index < operands.sources.size(); ++index)
    operation.sources[index] = target.operandOf(operands.sources[index]);
  if (operands.encoding == model::AmdEncoding::Ds) {
    operation.sources[0] = target.operandOf(operands.memory.address);
    if (operands.memory.data[0])
      operation.sources[1] =
          std::exchange(operation.sources[0], target.operandOf(operands.memory.data[0]));
  }
  return (step.run == runReadLane || operation.result.isVector()) &&
         (!contains(operands.name, "swap") || operation.bit.isVector());
}

} // namespace kloupe::amd
