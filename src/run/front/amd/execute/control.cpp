// Branches, calls, barriers, waits, hardware registers, and what has no effect on a result.
#include "front/amd/execute/machine.h"
#include "front/amd/execute/waits.h"

namespace kloupe::amd {
namespace {

using findings::FindingKind;

constexpr std::string_view withoutEffect =
    "s_nop s_sleep* s_wakeup s_setprio s_clause s_delay_alu s_icache_inv s_dcache_* s_gl1_inv "
    "s_inst_prefetch s_set_inst_prefetch_distance s_prefetch_* s_buffer_prefetch_data s_atc_probe* "
    "s_incperflevel s_decperflevel s_ttracedata* s_cbranch_cdbg* s_version s_singleuse_vdst "
    "v_nop v_clrexcp v_pipeflush ds_nop "
    "buffer_wbinvl1* buffer_gl0_inv buffer_gl1_inv buffer_inv* buffer_wbl2 global_inv global_wb*";

void doNothing(Machine &, const Step &) {}

void runCacheControl(Machine &machine, const Step &step) { issue(machine, step, machine.exec()); }

template <bool wanted> void runBranchIf(Machine &machine, const Step &step) {
  if ((machine.useScalar(step.operation.sources[1], "a branch") != 0) == wanted)
    machine.jump(step.target);
}

void runGetPc(Machine &machine, const Step &step) {
  machine.writeScalar(step.operation.result, {step.address + step.instruction->size});
}

void runCall(Machine &machine, const Step &step) {
  const Operand &source = step.operation.sources[0];
  const uint64_t address = machine.useScalar(source, "a jump");
  runGetPc(machine, step);
  if (source)
    machine.jumpToAddress(address);
  else
    machine.jump(step.target);
}

void runEnd(Machine &machine, const Step &) { machine.finish(); }

void runTrap(Machine &machine, const Step &step) {
  constexpr uint16_t debugTrap = 3;
  if (step.operands->name != "s_trap" || step.operands->immediate != debugTrap)
    machine.abandon(FindingKind::Assertion,
                    fmt::format("stops the kernel with {}", step.instruction->mnemonic));
}

void runIllegal(Machine &machine, const Step &step) {
  machine.abandon(FindingKind::IllegalInstruction,
                  fmt::format("runs {}", step.instruction->mnemonic));
}

void runWait(Machine &machine, const Step &step) { wait(machine.wave, step.instruction->waits); }

void runBarrier(Machine &machine, const Step &) {
  checkBarrier(machine);
  machine.waitAtBarrier();
}

/// gfx12 splits a barrier. The waves meet at its second half.
void runSignal(Machine &machine, const Step &) { checkBarrier(machine); }
void runBarrierWait(Machine &machine, const Step &) { machine.waitAtBarrier(); }

void runClock(Machine &machine, const Step &step) {
  machine.writeScalar(step.operation.result, {machine.wave.clock});
  issue(machine, step, machine.allLanes);
}

struct HardwareField {
  static constexpr unsigned modeRegister = 1;
  explicit HardwareField(uint16_t immediate)
      : id(immediate & 63), shift(immediate >> 6 & 31),
        mask(lowBits((immediate >> 11) + 1) << shift) {}

  unsigned id;
  unsigned shift;
  uint32_t mask;
};

void runGetRegister(Machine &machine, const Step &step) {
  constexpr unsigned status = 2, apertures = 15, cycles = 29;
  const HardwareField field(step.operands->immediate);
  const unsigned generation = machine.target.generation;
  uint32_t value = 0;
  if (field.id == HardwareField::modeRegister)
    value = machine.wave.mode;
  else if (field.id == status && generation < 12)
    value = machine.wave.scalars[place::scc] | (machine.exec() == 0) << 9;
  else if (field.id == apertures && generation >= 9 && generation < 12)
    value = sharedAperture >> 32 | privateAperture >> 48;
  else if (generation >= 10 && (field.id == cycles || field.id == cycles + 1))
    value = machine.wave.clock >> 32 * (field.id - cycles);
  else
    machine.refuse("this hardware register");
  machine.writeScalar(step.operation.result, {(value & field.mask) >> field.shift});
}

void runSetRegister(Machine &machine, const Step &step) {
  constexpr unsigned trapStatus = 3, flatScratchLow = 20, flatScratchHigh = 21;
  constexpr uint32_t saturatesHalves = 1U << 23;
  const HardwareField field(step.operands->immediate);
  const uint64_t value =
      machine.useScalar(step.operation.sources[0], "a mode", field.mask >> field.shift);
  if (field.id == HardwareField::modeRegister)
    machine.wave.mode = (machine.wave.mode & ~field.mask) | value << field.shift;
  else if (field.id != flatScratchLow && field.id != flatScratchHigh && field.id != trapStatus)
    machine.refuse("this hardware register");
  if (machine.wave.mode & saturatesHalves)
    machine.refuse("the mode in which halves do not overflow");
}

template <unsigned shift> void runSetMode(Machine &machine, const Step &step) {
  machine.wave.mode = (machine.wave.mode & ~(15U << shift)) | (step.operands->immediate & 15)
                                                                  << shift;
}

/// M0 holds the index in its low byte, and in bits 12 to 15 which operands it is added to.
void runSetIndexing(Machine &machine, const Step &step) {
  const std::string &name = step.operands->name;
  Wave &wave = machine.wave;
  uint32_t &m0 = wave.scalars[place::m0], &unset = wave.scalarUnset[place::m0];
  if (name.ends_with("_on") || name.ends_with("idx_idx")) {
    m0 = (m0 & ~255U) | machine.useScalar(step.operation.sources[0], "a register's index", 255);
    unset &= ~255U;
  }
  if (name.ends_with("_on") || name.ends_with("_mode")) {
    m0 = (m0 & ~0xf000U) | (step.operands->immediate & 15) << 12;
    unset &= ~0xf000U;
  }
  if (name.ends_with("_on"))
    wave.mode |= mode::indexesVgprs;
  if (name.ends_with("_off"))
    wave.mode &= ~mode::indexesVgprs;
}

using Run = decltype(Step::run);

Run runOfMessage(const model::AmdOperands &operands, const Target &target) {
  constexpr uint16_t interrupt = 1, freeVgprs = 3, realTime = 0x83;
  if (operands.name == "s_sendmsg")
    return operands.immediate == interrupt ||
                   (operands.immediate == freeVgprs && target.generation >= 11)
               ? runCacheControl
               : nullptr;
  // The message of the other forms is no register.
  return operands.name.starts_with("s_sendmsg_rtn") && operands.immediate == realTime ? runClock
                                                                                      : nullptr;
}

Run runOf(const model::AmdOperands &operands, const Target &target) {
  static constexpr std::pair<std::string_view, Run> runs[] = {
      {"s_cbranch_scc1 s_cbranch_vccz s_cbranch_execz", runBranchIf<true>},
      {"s_branch s_cbranch_scc0 s_cbranch_vccnz s_cbranch_execnz", runBranchIf<false>},
      {"s_getpc_b64", runGetPc},
      {"s_setpc_b64 s_swappc_b64 s_call_b64", runCall},
      {"s_endpgm", runEnd},
      {"s_trap s_sethalt s_setkill s_sendmsghalt", runTrap},
      {"s_code_end v_illegal", runIllegal},
      {"s_wait*", runWait},
      {"s_barrier", runBarrier},
      {"s_memtime s_memrealtime", runClock},
      {"s_getreg_b32", runGetRegister},
      {"s_setreg_b32 s_setreg_imm32_b32", runSetRegister},
      {"s_round_mode", runSetMode<0>},
      {"s_denorm_mode", runSetMode<4>},
      {"s_set_gpr_idx_*", runSetIndexing}};
  constexpr uint16_t wholeGroup = 0xffff;
  if (isOneOf(operands.name, "s_sethalt s_setkill") && (operands.immediate & 1) == 0)
    return doNothing;
  for (auto [names, run] : runs)
    if (isOneOf(operands.name, names))
      return run;
  if (operands.name == "s_barrier_signal" &&
      static_cast<uint16_t>(operands.sources[0].value) == wholeGroup)
    return runSignal;
  if (operands.name == "s_barrier_wait" && operands.immediate == wholeGroup)
    return runBarrierWait;
  return runOfMessage(operands, target);
}

Step::Role roleOf(const Step &step) {
  using Role = Step::Role;
  const Run run = step.run;
  if (run == doNothing ||
      (run == runWait && step.instruction->waits.limits == model::Waits().limits))
    return Role::Idle;
  if (run == runWait)
    return Role::Wait;
  if (run == runBarrier || run == runSignal)
    return Role::Barrier;
  if (run == runBranchIf<true> || run == runBranchIf<false>)
    return Role::Branch;
  return run == runCacheControl || run == runBarrierWait || run == runGetPc || run == runEnd
             ? Role::Work
             : Role::Control;
}

} // namespace

bool prepareControl(Step &step, const Target &target) {
  const model::AmdOperands &operands = *step.operands;
  if (operands.isVectorAlu() && !isOneOf(operands.name, "v_nop v_clrexcp v_pipeflush v_illegal"))
    return false;
  if (isOneOf(operands.name, withoutEffect)) {
    step.run = step.instruction->counters != 0 ? runCacheControl : doNothing;
    step.role = roleOf(step);
    return true;
  }
  step.run = runOf(operands, target);
  if (!step.run)
    return false;
  step.role = roleOf(step);
  step.branchesIf = step.run == runBranchIf<true>;
  Operation &operation = step.operation;
  operation.result = target.operandOf(operands.result);
  operation.sources[0] = target.operandOf(operands.sources[0]);
  step.jumpsAnywhere = step.run == runCall && operation.sources[0];
  if (contains(operands.name, "cbranch_scc"))
    operation.sources[1] = Operand::scalar(place::scc);
  else if (contains(operands.name, "cbranch_"))
    operation.sources[1] = {.kind = Operand::Kind::IsZero,
                            .index = contains(operands.name, "vcc") ? place::vcc : place::exec};
  return true;
}

} // namespace kloupe::amd
