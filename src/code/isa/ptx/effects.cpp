#include "isa/ptx/effects.h"

#include "formats/nvidia/ptx_lexer.h"
#include "formats/nvidia/ptx_opcodes.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::isa::ptx {
namespace {

using namespace formats::nvidia;
using model::Access;
using model::Instruction;
using model::Space;
using model::Unit;
using model::Variance;

constexpr model::Registers carryFlag{model::RegisterFile::Special, 0, 1};

/// Whether the mnemonic has this modifier, perhaps with a qualifier as in `.shared::cta`.
bool has(std::string_view mnemonic, std::string_view modifier) {
  for (size_t at = 0; (at = mnemonic.find(modifier, at)) != std::string_view::npos;) {
    at += modifier.size();
    if (at == mnemonic.size() || mnemonic[at] == '.' || mnemonic[at] == ':')
      return true;
  }
  return false;
}

/// Special registers that hold one value for a whole warp. Any other may vary.
bool isUniformSpecial(std::string_view name) {
  static const std::vector<std::string_view> names =
      split("%ntid %ctaid %nctaid %warpid %nwarpid %smid %nsmid %gridid %clusterid %nclusterid "
            "%cluster_ctaid %cluster_nctaid %cluster_ctarank %cluster_nctarank "
            "%is_explicit_cluster %total_smem_size %aggr_smem_size %dynamic_smem_size "
            "%current_graph_exec",
            ' ');
  return std::ranges::find(names, name) != names.end() || name.starts_with("%envreg") ||
         name.starts_with("%reserved_smem_offset");
}

bool isVaryingSpecial(std::string_view name) {
  return name == "%tid" || name == "%laneid" || name.starts_with("%lanemask_") ||
         name.starts_with("%clock") || name.starts_with("%globaltimer") || name.starts_with("%pm");
}

Space spaceOf(std::string_view mnemonic) {
  std::string_view opcode = stem(mnemonic);
  if (opcode == "tex" || opcode == "tld4" || opcode.starts_with("su"))
    return Space::Image;
  if (has(mnemonic, ".global"))
    return Space::Global;
  if (has(mnemonic, ".shared") || opcode.ends_with("matrix"))
    return Space::Local;
  if (has(mnemonic, ".local"))
    return Space::Private;
  return has(mnemonic, ".const") || has(mnemonic, ".param") ? Space::Constant : Space::Generic;
}

/// The table goes by opcode; these are the cases that modifiers decide.
PtxOpcode classify(std::string_view mnemonic) {
  std::string_view name = stem(mnemonic);
  const PtxOpcode *known = findPtxOpcode(name);
  PtxOpcode opcode = known ? *known : PtxOpcode{};
  if (name == "bar" || name == "barrier") {
    if (has(mnemonic, ".red"))
      opcode.result = PtxOpcode::PerWarp;
  } else if (name == "cp" || opcode.unit == Unit::Matrix) {
    if (has(mnemonic, ".commit_group") || has(mnemonic, ".wait_group") ||
        has(mnemonic, ".wait_all") || has(mnemonic, ".wait") || has(mnemonic, ".fence"))
      opcode = {Unit::Wait, PtxOpcode::None};
    else if (has(mnemonic, ".dealloc") || has(mnemonic, ".mbarrier"))
      opcode = {Unit::Other, PtxOpcode::None};
    else if (has(mnemonic, ".load") || has(mnemonic, ".store"))
      opcode = {Unit::Memory, opcode.result, has(mnemonic, ".load") ? Access::Load : Access::Store};
    if (name == "cp" && mnemonic.find(".global") < mnemonic.find(".shared"))
      opcode.access = Access::Store; // The destination's space comes first.
  } else if (name == "mbarrier" && (has(mnemonic, ".init") || has(mnemonic, ".inval"))) {
    opcode = {Unit::Memory, PtxOpcode::None, Access::Store};
  } else if (name == "multimem" && !has(mnemonic, ".ld_reduce")) {
    opcode.access = has(mnemonic, ".red") ? Access::Atomic : Access::Store;
  } else if (name == "match" && has(mnemonic, ".all")) {
    opcode.result = PtxOpcode::PerWarp;
  }
  return opcode;
}

/// `shfl.idx d, a, 0, 31` hands one lane's value to the whole warp.
bool isBroadcast(std::string_view mnemonic, const std::vector<PtxOperand> &operands) {
  return mnemonic.starts_with("shfl") && has(mnemonic, ".idx") && operands.size() >= 4 &&
         operands[2].kind == PtxOperand::Constant && operands[3].kind == PtxOperand::Constant &&
         operands[3].constant.bits == 31;
}

/// Nothing if they are malformed, or of a syntax newer than ours.
std::optional<std::vector<PtxOperand>> operandsOf(const PtxStatement &statement) {
  try {
    return parseOperands(statement);
  } catch (const Error &) {
    return std::nullopt;
  }
}

} // namespace

Effects::Effects(const PtxDetail &parsed, const PtxBody &function, bool isKernel)
    : names(parsed, function), kernel(isKernel) {}

void Effects::useName(const Operand &operand, uint32_t scope, bool written, Instruction &user) {
  const std::string_view name = operand.name;
  const PtxVariable *variable = names.find(name, scope);
  if (variable && variable->space != PtxSpace::Register) {
    // Each thread has its own local memory and its own arguments to and from functions. Taking
    // their addresses to vary makes all that is later loaded through them vary too.
    bool kernelParameter = kernel && variable->scope == ptxParameterScope;
    if (variable->space == PtxSpace::Local ||
        (variable->space == PtxSpace::Parameter && !kernelParameter))
      user.variance = Variance::PerThread;
    return;
  }
  if (!variable) {
    if (isVaryingSpecial(name))
      user.variance = Variance::PerThread;
    bool undeclaredRegister =
        name.starts_with('%') && !isVaryingSpecial(name) && !isUniformSpecial(name);
    Names::Key key{name, ptxParameterScope};
    if (!written && !undeclaredRegister && !numbers.contains(key))
      return;
    // What is neither declared nor written yet may be a special register of a newer PTX.
    if (!written && !numbers.contains(key))
      user.variance = Variance::PerThread;
  }
  Names::Key key{name, variable ? variable->scope : ptxParameterScope};
  model::Registers used{model::RegisterFile::General,
                        numbers.try_emplace(key, numbers.size()).first->second, 1};
  if (written)
    user.writes.push_back(used);
  if (!written || !operand.suffix.empty()) // Writing v.x keeps the rest of v.
    user.reads.push_back(used);
}

void Effects::useOperand(const Operand &operand, uint32_t scope, bool written, Instruction &user) {
  if (operand.kind == Operand::Name)
    useName(operand, scope, written, user);
  const bool holdsAddress = operand.kind == Operand::Name || operand.kind == Operand::Address;
  for (const Operand &part : operand.parts)
    useOperand(part, scope, written && !holdsAddress, user);
}

void Effects::describe(const PtxStatement &statement, Instruction &instruction) {
  std::string_view mnemonic = instruction.mnemonic;
  PtxOpcode opcode = classify(mnemonic);
  instruction.variance = Variance::FollowsInputs;
  instruction.reads.clear();
  instruction.writes.clear();

  if (!statement.guard.empty())
    useName({.name = stem(statement.guard)}, statement.scope, false, instruction);
  std::string_view name = stem(mnemonic);
  std::optional<std::vector<Operand>> parsed = operandsOf(statement);
  if (!parsed)
    instruction.variance = Variance::PerThread;
  std::vector<Operand> operands = parsed ? std::move(*parsed) : std::vector<Operand>{};
  if (statement.flow == model::Flow::Branch && !operands.empty())
    operands.pop_back(); // The label.
  for (const Operand &operand : operands) {
    const bool isResult =
        name == "call" ? operand.kind == Operand::List : opcode.result != PtxOpcode::None;
    useOperand(operand, statement.scope, isResult && &operand == operands.data(), instruction);
  }
  if (name == "addc" || name == "subc" || name == "madc")
    instruction.reads.push_back(carryFlag);
  if (has(mnemonic, ".cc"))
    instruction.writes.push_back(carryFlag);
  // A write that may not happen, and an accumulator, keep the old value.
  if (!statement.guard.empty() || name == "wgmma")
    instruction.reads.insert(instruction.reads.end(), instruction.writes.begin(),
                             instruction.writes.end());

  bool promisedUniform = opcode.unit == Unit::Control && name != "call" && has(mnemonic, ".uni");
  bool samePerWarp = opcode.result == PtxOpcode::PerWarp || isBroadcast(mnemonic, operands);
  if (promisedUniform || (samePerWarp && statement.guard.empty()))
    instruction.variance = Variance::Uniform;
  else if (opcode.result == PtxOpcode::PerThread || has(mnemonic, ".local"))
    instruction.variance = Variance::PerThread;

  // The arguments of a call go in registers, whatever PTX makes them look like.
  if (has(mnemonic, ".param") && instruction.variance == Variance::PerThread)
    opcode = {Unit::Other};
  instruction.unit = opcode.unit;
  instruction.access = opcode.access;
  instruction.space = opcode.access == Access::None ? Space::None : spaceOf(mnemonic);
}

} // namespace kloupe::isa::ptx
