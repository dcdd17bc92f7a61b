#include "jit/lower/non_finite.h"

#include "jit/lower/complaints.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace kloupe::engine {

using namespace llvm;
using findings::Finding;
using findings::FindingKind;

namespace {

constexpr uint64_t allLanes = UINT64_MAX;

bool isReal(const Type *type) {
  const Type *scalar = type->getScalarType();
  return scalar->isHalfTy() || scalar->isFloatTy() || scalar->isDoubleTy();
}

/// As the source would name the function that is called: "sqrt". Empty for what is no call.
std::string calleeOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (!call)
    return "";
  if (call->getIntrinsicID() == Intrinsic::fmuladd)
    return "mad";
  const std::string signature = demangle(call->getCalledOperand()->getName());
  StringRef name = StringRef(signature).split('(').first;
  if (name.consume_front("llvm."))
    return name.split('.').first.str();
  name.consume_front(helperPrefix);
  return name.str();
}

SmallVector<Value *> realOperandsOf(Instruction &instruction) {
  SmallVector<Value *> operands;
  for (Value *operand : instruction.operand_values())
    if (isReal(operand->getType()))
      operands.push_back(operand);
  return operands;
}

/// It makes a new number of others, as opposed to moving one or fetching it from elsewhere.
bool computes(Instruction &instruction) {
  if (!isReal(instruction.getType()) || realOperandsOf(instruction).empty())
    return false;
  if (!isa<CallInst>(instruction))
    return isa<BinaryOperator, FPTruncInst>(instruction);
  const std::string callee = calleeOf(instruction);
  return !markerOf(&instruction) && !StringRef(callee).contains("_group_") &&
         !StringRef(callee).starts_with("atom") && !callee.starts_with("read_image") &&
         !is_contained({"bitselect", "select", "shuffle", "shuffle2", "fabs", "copysign", "fmin",
                        "fmax", "min", "max", "clamp", "floor", "ceil", "trunc", "rint", "round"},
                       callee);
}

/// Code often works on all lanes of a vector and then drops or replaces one.
uint64_t usedLanes(const Value &value, unsigned depth = 0) {
  constexpr unsigned deepest = 4;
  const unsigned lanes = lanesOf(value.getType());
  if (lanes == 1 || depth == deepest || value.hasNUsesOrMore(8))
    return allLanes;
  uint64_t used = 0;
  for (const Use &use : value.uses()) {
    const User *user = use.getUser();
    const auto laneAt = [&](unsigned index) {
      const auto *lane = dyn_cast<ConstantInt>(user->getOperand(index));
      return lane ? uint64_t{1} << lane->getZExtValue() % 64 : 0;
    };
    if (isa<ExtractElementInst>(user) && laneAt(1) != 0) {
      used |= laneAt(1);
    } else if (isa<InsertElementInst>(user)) {
      used |= usedLanes(*user, depth + 1) & ~laneAt(2);
    } else if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(user)) {
      const uint64_t later = usedLanes(*user, depth + 1);
      for (const auto [lane, source] : enumerate(shuffle->getShuffleMask()))
        if (source >= 0 && source / lanes == use.getOperandNo() && (later >> lane & 1) != 0)
          used |= uint64_t{1} << source % lanes;
    } else if (isa<BinaryOperator, UnaryOperator, PHINode>(user) ||
               (isa<IntrinsicInst>(user) && user->getType() == value.getType())) {
      used |= usedLanes(*user, depth + 1);
    } else {
      return allLanes;
    }
  }
  return used;
}

/// What chooses between the value and another, if nothing else uses it: a select, the builtin of
/// that name, or the mask with which Clang spells `?:` on vectors.
Instruction *choiceOf(Instruction &value) {
  Instruction *user = value.hasOneUse() ? value.user_back() : nullptr;
  if (isa_and_present<BitCastInst>(user) && user->hasOneUse() &&
      lanesOf(user->getType()) == lanesOf(value.getType()))
    return user->user_back()->getOpcode() == Instruction::And ? user->user_back() : nullptr;
  return user && (isa<SelectInst>(user) || calleeOf(*user) == "select") ? user : nullptr;
}

Value *chosenLanes(Builder &builder, const Instruction &choice, const Value &value) {
  if (choice.getOpcode() == Instruction::And)
    return builder.CreateIsNotNull(
        choice.getOperand(choice.getOperand(0) == value.user_back() ? 1 : 0));
  Value *condition = choice.getOperand(0);
  if (isa<CallInst>(choice))
    condition = choice.getType()->isVectorTy() ? builder.CreateIsNeg(choice.getOperand(2))
                                               : builder.CreateIsNotNull(choice.getOperand(2));
  return choice.getOperand(1) == &value ? condition : builder.CreateNot(condition);
}

Value *spread(Builder &builder, Value *truth, unsigned lanes) {
  if (lanesOf(truth->getType()) == lanes)
    return truth;
  if (truth->getType()->isVectorTy())
    truth = builder.CreateIsNotNull(
        builder.CreateBitCast(truth, builder.getIntNTy(lanesOf(truth->getType()))));
  return lanes == 1 ? truth : builder.CreateVectorSplat(lanes, truth);
}

std::string spell(const Operands &values, size_t index, unsigned lane) {
  const double value = realIn(values, index, lane);
  if (std::isnan(value))
    return "NaN";
  return values.shape(index).laneSize == sizeof value
             ? fmt::format("{}", value)
             : fmt::format("{}", static_cast<float>(value));
}

/// "1 / 0 gives inf". The values are the result and then the operands.
Wording describe(const Instruction &instruction, bool isPromised) {
  const unsigned opcode = instruction.getOpcode();
  return [opcode, isPromised, callee = calleeOf(instruction),
          isVector = instruction.getType()->isVectorTy()](Finding &finding, const Operands &values,
                                                          unsigned lane) {
    std::vector<std::string> operands;
    for (size_t index = 1; index + 1 < values.size(); ++index)
      operands.push_back(spell(values, index, lane));
    const char *separator = opcode == Instruction::FAdd   ? " + "
                            : opcode == Instruction::FSub ? " - "
                            : opcode == Instruction::FMul ? " * "
                            : opcode == Instruction::FDiv ? " / "
                                                          : ", ";
    std::string text = join(operands, separator);
    if (callee == "mad" && operands.size() == 3)
      text = fmt::format("{} * {} + {}", operands[0], operands[1], operands[2]);
    else if (!callee.empty())
      text = fmt::format("{}({})", callee, text);
    else if (opcode == Instruction::FPTrunc)
      text = "narrowing " + text;
    finding.message = fmt::format("{} gives {}{}", text, spell(values, 0, lane),
                                  isVector ? fmt::format(" in lane {}", lane) : "");
    if (isPromised)
      finding.message += ", which the fast-math options promise will not happen";
  };
}

void checkResult(Build &build, Instruction &instruction, FindingKind kind) {
  const FPClassTest unwanted = kind == FindingKind::FastMath ? fcNan | fcInf : fcNan;
  const unsigned lanes = lanesOf(instruction.getType());
  Instruction *choice = choiceOf(instruction);
  Builder builder(choice ? choice : instruction.getNextNode());
  builder.SetCurrentDebugLocation(instruction.getDebugLoc());

  SmallVector<Constant *> used;
  for (uint64_t lane = 0, mask = usedLanes(instruction); lane < lanes; ++lane)
    used.push_back(builder.getInt1((mask >> lane & 1) != 0));
  Value *counts = lanes == 1 ? used.front() : ConstantVector::get(used);
  if (choice)
    counts = spread(builder, chosenLanes(builder, *choice, instruction), lanes);

  // Only where it arises: the operands are looked at once the result is bad.
  Value *wrong = builder.CreateAnd(builder.createIsFPClass(&instruction, unwanted), counts);
  Builder rare(ifRarelyUnchecked(builder, spread(builder, wrong, 1)));
  SmallVector<Value *> values = realOperandsOf(instruction);
  for (Value *operand : values)
    wrong = rare.CreateAnd(
        wrong, rare.CreateNot(spread(rare, rare.createIsFPClass(operand, unwanted), lanes)));
  values.insert(values.begin(), &instruction);
  complainIf(build, rare, wrong, kind, values,
             describe(instruction, kind == FindingKind::FastMath));
}

/// A compiler that has been promised finite numbers answers these without looking.
void checkTest(Build &build, Instruction &call, const std::string &name) {
  Builder builder(&call);
  Value *value = call.getOperand(0);
  const FPClassTest asked = name == "isnan" ? fcNan : name == "isinf" ? fcInf : fcNan | fcInf;
  complainIf(build, builder, builder.createIsFPClass(value, asked), FindingKind::FastMath, value,
             [name](Finding &finding, const Operands &values, unsigned lane) {
               finding.message = fmt::format("`{}` is given {}, but under the fast-math options a "
                                             "compiler may answer as if it were finite",
                                             name, spell(values, 0, lane));
             });
}

} // namespace

void checkNonFinite(Build &build) {
  const bool checksPromises = build.variant.domains && build.info.promisesFiniteMath;
  if (!checksPromises && !build.variant.nans)
    return;
  for (Instruction *instruction : instructionsOf(*build.item)) {
    if (computes(*instruction)) {
      checkResult(build, *instruction, checksPromises ? FindingKind::FastMath : FindingKind::Nan);
    } else if (const std::string name = calleeOf(*instruction);
               checksPromises && is_contained({"isnan", "isinf", "isfinite"}, name) &&
               isReal(instruction->getOperand(0)->getType())) {
      checkTest(build, *instruction, name);
    }
  }
}

} // namespace kloupe::engine
