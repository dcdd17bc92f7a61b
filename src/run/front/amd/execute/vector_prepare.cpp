// Turns the many forms of a vector instruction into one or two Operations on one Meaning each.
#include "front/amd/execute/vector_unit.h"

#include <algorithm>

namespace kloupe::amd {
namespace {

using model::AmdEncoding;
using model::AmdOperands;
using model::AmdPart;
using Rest = AmdOperands::Rest;

bool replace(std::string &name, std::string_view part, std::string_view with) {
  size_t at = name.find(part);
  if (at != std::string::npos)
    name.replace(at, part.size(), with);
  return at != std::string::npos;
}

bool isPacked(const AmdOperands &operands) { return operands.name.starts_with("v_pk_"); }

/// The name under which the instruction's Meaning is listed.
std::string meaningName(const AmdOperands &operands, const Target &target) {
  std::string name = operands.name;
  for (std::string_view prefix : {"v_cmpx_", "v_cmps_", "v_cmpsx_"})
    replace(name, prefix, "v_cmp_");
  if (operands.isScalarAlu())
    name[0] = 'v';
  if (name.starts_with("v_s_"))
    name.erase(2, 2);
  if (isPacked(operands))
    name.erase(2, 3);
  if (operands.secondResult &&
      isOneOf(name, "v_add_i32 v_sub_i32 v_subrev_i32 v_add_u32 v_sub_u32 v_subrev_u32"))
    name.replace(name.size() - 3, 3, "co_u32");
  if (target.generation < 9 && isOneOf(name, "v_sin_f32 v_cos_f32"))
    name += "_256";
  if (target.isCdna3 && !target.arch.starts_with("gfx95") && !replace(name, "fp8", "fp8_fnuz"))
    replace(name, "bf8", "bf8_fnuz");
  return name;
}

/// gfx8 clears the other half of a 16-bit result, and gfx10 keeps it. gfx9 keeps it only in the
/// instructions that it added.
bool keepsOtherHalf(const AmdOperands &operands, const Target &target) {
  if (target.generation != 9)
    return target.generation > 9;
  return operands.encoding == AmdEncoding::Vop3p ||
         (operands.sources[2] && !contains(operands.name, "legacy") &&
          operands.encoding == AmdEncoding::Vop3) ||
         isOneOf(operands.name, "v_add_i16 v_sub_i16 v_cvt_pk_*");
}

AmdPart halfOf(bool isHigh) { return isHigh ? AmdPart::HighHalf : AmdPart::LowHalf; }

void selectHalves(Operation &operation, const AmdOperands &operands, const Target &target) {
  const Meaning &meaning = *operation.meaning;
  const uint8_t select = operands.encoding == AmdEncoding::Vop3 ? operands.select : 0;
  for (unsigned index = 0; index < meaning.sourceCount; ++index) {
    Operand &source = operation.sources[index];
    if (bitsOf(meaning.sources[index]) == 16 &&
        (source.part == AmdPart::Whole || (select >> index & 1)))
      source.part = halfOf(select >> index & 1);
  }
  Operand &result = operation.result;
  if (bitsOf(meaning.result) != 16 || operands.sdwa || !result.isVector())
    return;
  result.part = halfOf(result.part == AmdPart::HighHalf || (select & 8) != 0);
  operation.rest = result.part == AmdPart::HighHalf || keepsOtherHalf(operands, target)
                       ? Rest::Keep
                       : Rest::Zero;
}

/// Some instructions give the modifiers' bits other meanings.
void readSpecialModifiers(Operation &operation, const AmdOperands &operands) {
  const std::string &name = operands.name;
  if (contains(name, "_mix")) {
    for (unsigned index = 0; index < 3; ++index) {
      Operand &source = operation.sources[index];
      source.isHalf = operands.selectHigh >> index & 1;
      source.part = source.isHalf ? halfOf(operands.select >> index & 1) : AmdPart::Whole;
      source.negate = operands.negateLow >> index & 1;
      source.absolute = operands.negateHigh >> index & 1;
    }
    if (contains(name, "mixhi"))
      operation.result.part = AmdPart::HighHalf;
  } else if (contains(name, "_iu")) {
    operation.sources[3] = Operand::constant(operands.negateLow);
  } else if (name.starts_with("v_bitop3")) {
    uint32_t truths = operands.outputScale << 6;
    for (unsigned index = 0; index < 3; ++index) {
      Operand &source = operation.sources[index];
      truths |= std::exchange(source.negate, false) << index | std::exchange(source.absolute, false)
                                                                   << (index + 3);
    }
    operation.sources[3] = Operand::constant(truths);
    operation.outputScale = 0;
  } else if (isOneOf(name, "v_cvt_f32_fp8 v_cvt_f32_bf8") &&
             operands.encoding == AmdEncoding::Vop3) {
    operation.sources[0].part =
        static_cast<AmdPart>((operands.select & 1) << 1 | (operands.select >> 1 & 1));
  } else if (isOneOf(name, "v_cvt_sr_fp8_f32 v_cvt_sr_bf8_f32")) {
    operation.result.part = static_cast<AmdPart>(operands.select >> 2);
  }
}

std::optional<Operation> operationOf(const AmdOperands &operands, const Target &target) {
  const Meaning *meaning = findMeaning(meaningName(operands, target), operands.clamp);
  if (!meaning || !meaning->onLanes)
    return std::nullopt;
  Operation operation{.meaning = meaning,
                      .rest = operands.rest,
                      .clamp = operands.clamp,
                      .outputScale = operands.outputScale,
                      .writesExec = isOneOf(operands.name, "v_cmpx_* v_cmpsx_*"),
                      .isUniform = operands.isScalarAlu() || operands.name.starts_with("v_s_")};
  const bool isCompare = meaning->result == Type::None;
  (isCompare ? operation.bit : operation.result) = target.operandOf(operands.result);
  if (isCompare && operands.isScalarAlu())
    operation.bit = Operand::scalar(place::scc);
  else if (!isCompare && meaning->givesBit)
    operation.bit = target.operandOf(operands.secondResult);
  if (operation.writesExec && target.generation >= 10)
    operation.bit = {};
  if (operation.result.isVector() && operation.result.count < (bitsOf(meaning->result) + 31) / 32)
    return std::nullopt;

  for (unsigned index = 0; index < meaning->sourceCount; ++index) {
    Operand &source = operation.sources[index];
    source = target.operandOf(operands.sources[index]);
    if (meaning->sources[index] == Type::Bit)
      source.negate = source.absolute = false;
    if (meaning->sources[index] == Type::Signed64 && source.value >> 32 == 0)
      source.value = signExtend(source.value, 32);
    if (source.isVector() && (meaning->sources[index] == Type::Bit ||
                              source.count * 32U < bitsOf(meaning->sources[index])))
      return std::nullopt;
  }
  selectHalves(operation, operands, target);
  if (meaning->traits & trait::accumulates) {
    Operand &sum = operation.sources[meaning->sourceCount - 1];
    sum = operation.result;
    if (bitsOf(meaning->result) == 16 && sum.part == AmdPart::Whole)
      sum.part = AmdPart::LowHalf;
  }
  readSpecialModifiers(operation, operands);
  return operation;
}

/// What a packed instruction does for one half of its result.
Operation halfOperation(Operation operation, const AmdOperands &operands, bool isHigh) {
  const bool isWide = bitsOf(operation.meaning->result) == 32;
  const bool hasFields = operands.encoding == AmdEncoding::Vop3p;
  const uint8_t select = !hasFields ? 7 * isHigh : isHigh ? operands.selectHigh : operands.select;
  auto choose = [&](Operand &operand, bool takesHigh) {
    if (isWide)
      operand = operand.word(takesHigh && (operand.count != 1));
    else
      operand.part = halfOf(takesHigh);
  };
  if (operands.name == "v_pk_mov_b32") {
    choose(operation.sources[0], operands.select >> isHigh & 1);
  } else {
    for (unsigned index = 0; index < operation.meaning->sourceCount; ++index) {
      choose(operation.sources[index], select >> index & 1);
      operation.sources[index].negate =
          (isHigh ? operands.negateHigh : operands.negateLow) >> index & 1;
    }
  }
  choose(operation.result, isHigh);
  operation.rest = Rest::Keep;
  return operation;
}

void notePlain(Operation &operation, const AmdOperands &operands) {
  operation.isPlain = operands.dpp.kind == model::AmdDpp::Kind::None &&
                      std::ranges::none_of(operation.sources, [](const Operand &source) {
                        return source.negate || source.absolute || source.part != AmdPart::Whole;
                      });
}

} // namespace

bool prepareVector(Step &step, const Target &target) {
  const AmdOperands &operands = *step.operands;
  if (!operands.isVectorAlu() && !(operands.isScalarAlu() && (contains(operands.name, "_f16") ||
                                                              contains(operands.name, "_f32"))))
    return false;
  std::optional<Operation> operation = operationOf(operands, target);
  if (!operation)
    return false;
  step.operation = *operation;
  if (operands.dual) {
    step.second = operationOf(*operands.dual, target);
    if (!step.second)
      return false;
  } else if (isPacked(operands)) {
    step.operation = halfOperation(*operation, operands, false);
    if (operands.name == "v_pk_mov_b32")
      operation->sources[0] = target.operandOf(operands.sources[1]);
    step.second = halfOperation(*operation, operands, true);
  } else if (operands.encoding == AmdEncoding::Vop3p && operands.name.starts_with("v_dot") &&
             contains(operands.name, "_f32_")) {
    step.operation.sources[2].negate = operands.negateLow >> 2 & 1;
    if (((operands.negateLow | operands.negateHigh) & 3) != 0 || operands.select != 0)
      step.refusal = "a dot product with neg or op_sel on its factors";
  }
  notePlain(step.operation, operands);
  if (step.second)
    notePlain(*step.second, operands);
  step.crossesLanes = operands.dpp.kind != model::AmdDpp::Kind::None;
  chooseVectorRuns(step, target);
  return true;
}

} // namespace kloupe::amd
