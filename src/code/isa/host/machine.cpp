#include "isa/host/machine.h"

#include "formats/arch.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::isa::host {
namespace {

bool isVectorRegister(std::string_view name, bool arm) {
  if (arm)
    return name.size() > 1 && std::string_view("BHSDQZ").find(name[0]) != std::string_view::npos &&
           name[1] >= '0' && name[1] <= '9';
  return name.starts_with("MM") || name.substr(std::min<size_t>(1, name.size())).starts_with("MM");
}

} // namespace

Machine::Machine(model::Isa which, Syntax syntax)
    : isa(which), target(formats::hostTriple(which), "", isArm() ? "+all" : ""),
      analysis(target.llvmTarget.createMCInstrAnalysis(target.instructions.get())),
      disassembler(target.makeDisassembler()),
      printer(target.makePrinter(syntax == Syntax::Intel && !isArm() ? 1 : 0)) {
  printer->setPrintImmHex(true);
  printer->setPrintBranchImmAsAddress(true);
  for (unsigned number = 0; number < target.registers->getNumRegs(); ++number)
    vectorRegisters.push_back(isVectorRegister(target.registers->getName(number), isArm()));
}

void Machine::decode(std::span<const uint8_t> code, uint64_t address, Step &step) const {
  step.inst.clear();
  step.inst.setFlags(0);
  step.address = address;
  step.branch.reset();
  step.references.clear();
  uint64_t size = 0;
  step.valid = disassembler->getInstruction(step.inst, size, {code.data(), code.size()}, address,
                                            llvm::nulls()) != llvm::MCDisassembler::Fail &&
               size > 0;
  if (!step.valid)
    size = isArm() && code.size() >= 4 ? 4 : 1;
  step.bytes = code.first(std::min<uint64_t>(size, code.size()));
  step.opcode =
      step.valid ? std::string_view(target.instructions->getName(step.inst.getOpcode())) : "";
  uint64_t destination = 0;
  if (step.valid && (describe(step).isBranch() || describe(step).isCall()) &&
      analysis->evaluateBranch(step.inst, address, size, destination))
    step.branch = isa == model::Isa::X86 ? static_cast<uint32_t>(destination) : destination;
}

void Machine::print(const Step &step, model::Instruction &instruction) {
  if (!step.valid) {
    uint32_t value = 0;
    std::memcpy(&value, step.bytes.data(), step.bytes.size());
    instruction.mnemonic = step.bytes.size() == 4 ? ".inst" : ".byte";
    instruction.operands = fmt::format("{:#0{}x}", value, 2 + 2 * step.bytes.size());
    return;
  }
  text.clear();
  llvm::raw_string_ostream stream(text);
  // The x86 printer counts a branch from the address that it is given.
  printer->printInst(&step.inst, isArm() ? step.address : step.end(), "", *target.subtarget,
                     stream);
  std::string_view line = trim(text);
  size_t gap = std::min(line.find_first_of("\t \n"), line.size());
  instruction.mnemonic = line.substr(0, gap);
  instruction.operands = trim(line.substr(gap));
  std::ranges::replace_if(instruction.operands, [](char c) { return c == '\t' || c == '\n'; }, ' ');
}

void Machine::markDistance(const Step &step, model::Instruction &instruction) const {
  std::string_view operands = instruction.operands;
  auto mark = [&](size_t from, size_t to) {
    instruction.distanceAt = from;
    instruction.distanceSize = to - from;
  };
  if (step.opcode == "ADRP" || step.opcode == "ADR")
    mark(operands.find(',') + 1, operands.size());
  else if (size_t base = operands.find("(%rip)"); base != operands.npos)
    mark(operands.find_last_of(" *:", base) + 1, base);
  else if (size_t open = operands.find("[rip"); open != operands.npos)
    mark(open, operands.find(']', open));
}

bool Machine::usesVectors(const Step &step) const {
  return std::ranges::any_of(step.inst, [&](const llvm::MCOperand &operand) {
    return operand.isReg() && vectorRegisters[operand.getReg().id()];
  });
}

} // namespace kloupe::isa::host
