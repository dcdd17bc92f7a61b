#include "jit/counting_marks.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr const char *codeTag = "kloupe.code";
constexpr const char *branchTag = "kloupe.branch";

Work workOf(const Type *type) {
  const Type *scalar = type->getScalarType();
  return scalar->isDoubleTy()          ? Work::Double
         : scalar->isFloatTy()         ? Work::Float
         : scalar->isFloatingPointTy() ? Work::Half
                                       : Work::Integer;
}

/// OpenCL's builtins that compute. Those that GPUs have no one instruction for are Special.
Operations operationsOfCall(const CallInst &call) {
  const Function *callee = call.getCalledFunction();
  if (!callee || call.arg_empty() || call.getType()->isVoidTy())
    return {};
  const std::string full = demangle(callee->getName());
  StringRef name = StringRef(full).split('(').first;
  if (callee->isIntrinsic())
    name = name.split('.').second.split('.').first;
  else if (!callee->isDeclaration() && callee->getSubprogram())
    return {};
  const Type *type = call.getArgOperand(0)->getType();
  const unsigned lanes = lanesOf(type);
  if (is_contained({"fma", "mad", "fmuladd", "mad24", "mad_hi", "mad_sat", "clamp"}, name))
    return operationsOf(workOf(type), 2 * lanes);
  if (name == "dot")
    return operationsOf(workOf(type), 2 * lanes - 1);
  if (is_contained({"min", "max", "fmin", "fmax", "abs", "fabs", "floor", "ceil", "trunc", "rint",
                    "mul24", "mul_hi", "rotate", "popcount", "clz", "add_sat", "sub_sat"},
                   name))
    return operationsOf(workOf(type), lanes);
  const bool isMath = type->isFPOrFPVectorTy() && call.getType()->isFPOrFPVectorTy() &&
                      none_of(std::array{"convert_", "select", "shuffle", "group_"},
                              [&](StringRef part) { return name.contains(part); });
  return isMath ? operationsOf(Work::Special, lanes) : Operations{};
}

Operations operationsOf(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return operationsOfCall(*call);
  if (!isa<BinaryOperator>(instruction))
    return {};
  return engine::operationsOf(workOf(instruction.getType()), lanesOf(instruction.getType()));
}

bool isCode(const Instruction &instruction) {
  return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0 &&
         !isa<PHINode, AllocaInst, LifetimeIntrinsic>(instruction);
}

} // namespace

void markCode(Builder &builder, const Operations &operations, std::string_view text) {
  LLVMContext &context = builder.getContext();
  builder.CreateIntrinsic(Intrinsic::donothing, {})
      ->setMetadata(codeTag, MDNode::get(context, {ConstantAsMetadata::get(ConstantDataArray::get(
                                                       context, ArrayRef<uint32_t>(operations))),
                                                   MDString::get(context, text)}));
}

std::optional<Probe> markedCode(const Instruction &instruction) {
  const MDNode *node = instruction.getMetadata(codeTag);
  if (!node)
    return std::nullopt;
  Probe probe{.text = cast<MDString>(node->getOperand(1))->getString().str()};
  const auto *counts = mdconst::extract<Constant>(node->getOperand(0));
  for (unsigned work = 0; work < probe.operations.size(); ++work)
    probe.operations[work] = cast<ConstantInt>(counts->getAggregateElement(work))->getZExtValue();
  return probe;
}

void markBranch(Instruction &terminator) { setTag(terminator, branchTag, 1); }

bool isMarkedBranch(const Instruction &terminator) { return terminator.hasMetadata(branchTag); }

void markSource(Function &function) {
  for (BasicBlock &block : function) {
    std::vector<std::pair<Instruction *, Operations>> lines;
    for (Instruction &instruction : block) {
      if (!isCode(instruction))
        continue;
      const DebugLoc &here = instruction.getDebugLoc();
      if (lines.empty() || lines.back().first->getDebugLoc().getLine() != here.getLine() ||
          lines.back().first->getDebugLoc()->getFile() != here->getFile())
        lines.emplace_back(&instruction, Operations{});
      for (auto [sum, more] : zip(lines.back().second, operationsOf(instruction)))
        sum += more;
    }
    for (const auto &[first, operations] : lines) {
      Builder builder(first);
      markCode(builder, operations);
    }
    Instruction *last = block.getTerminator();
    if (last->getNumSuccessors() > 1 && isCode(*last))
      markBranch(*last);
  }
}

} // namespace kloupe::engine
