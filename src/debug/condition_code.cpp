#include "debug/condition_code.h"

#include "debug/expression/arithmetic.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace kloupe::debug {
namespace {

using Kind = Expression::Kind;

struct Integer {
  llvm::Value *value = nullptr;
  const Type *type = nullptr;

  bool isSigned() const { return type->kind == Type::Kind::Signed; }
};

struct Emitter {
  llvm::IRBuilderBase &builder;
  Types &types;
  const VariableFinder &find;

  llvm::IntegerType *typeOf(const Type &type) const { return builder.getIntNTy(8 * type.size); }

  std::optional<Integer> workItemCall(const Expression &call) const {
    bool known = llvm::is_contained({"get_global_id", "get_local_id", "get_group_id",
                                     "get_global_size", "get_local_size", "get_num_groups"},
                                    std::string_view(call.name));
    if (!known || call.operands.size() != 1 || call.operands[0].kind != Kind::Literal ||
        !call.operands[0].type->isInteger() || call.operands[0].bits > 2)
      return std::nullopt;
    llvm::FunctionCallee function = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
        "_Z" + std::to_string(call.name.size()) + call.name + "j", builder.getInt64Ty(),
        builder.getInt32Ty());
    return Integer{builder.CreateCall(function, builder.getInt32(call.operands[0].bits)),
                   &types.sizeType()};
  }

  /// Both operands, in their common type.
  std::optional<std::pair<Integer, Integer>> operands(const Expression &binary) const {
    std::optional<Integer> left = integer(binary.operands[0]);
    std::optional<Integer> right = integer(binary.operands[1]);
    if (!left || !right)
      return std::nullopt;
    const Type &type = commonType(*left->type, *right->type, types);
    auto widen = [&](const Integer &narrow) {
      return Integer{builder.CreateIntCast(narrow.value, typeOf(type), narrow.isSigned()), &type};
    };
    return std::pair(widen(*left), widen(*right));
  }

  std::optional<Integer> integer(const Expression &expression) const {
    if (expression.kind == Kind::Literal && expression.type->isInteger())
      return Integer{
          builder.CreateTrunc(builder.getInt64(expression.bits), typeOf(*expression.type)),
          expression.type};
    if (expression.kind == Kind::Call)
      return workItemCall(expression);
    if (expression.kind == Kind::Name) {
      auto [address, type] = find(expression.name);
      if (!address || !type->isInteger())
        return std::nullopt;
      return Integer{builder.CreateLoad(typeOf(*type), address), type};
    }
    bool arithmetic = expression.op >= Operator::Add && expression.op <= Operator::Multiply;
    auto both = expression.kind == Kind::Binary && arithmetic ? operands(expression) : std::nullopt;
    if (!both)
      return std::nullopt;
    auto opcode = expression.op == Operator::Add        ? llvm::Instruction::Add
                  : expression.op == Operator::Subtract ? llvm::Instruction::Sub
                                                        : llvm::Instruction::Mul;
    return Integer{builder.CreateBinOp(opcode, both->first.value, both->second.value),
                   both->first.type};
  }

  llvm::Value *truth(const Expression &expression) const {
    if (expression.kind != Kind::Binary)
      return builder.getTrue();
    if (expression.op == Operator::And || expression.op == Operator::Or) {
      llvm::Value *left = truth(expression.operands[0]);
      llvm::Value *right = truth(expression.operands[1]);
      return expression.op == Operator::And ? builder.CreateAnd(left, right)
                                            : builder.CreateOr(left, right);
    }
    bool compares = expression.op >= Operator::Equal && expression.op <= Operator::GreaterEqual;
    auto both = compares ? operands(expression) : std::nullopt;
    if (!both)
      return builder.getTrue();
    using llvm::CmpInst;
    constexpr std::array predicates{CmpInst::ICMP_EQ,  CmpInst::ICMP_NE,  CmpInst::ICMP_ULT,
                                    CmpInst::ICMP_ULE, CmpInst::ICMP_UGT, CmpInst::ICMP_UGE};
    CmpInst::Predicate predicate =
        predicates[static_cast<size_t>(expression.op) - static_cast<size_t>(Operator::Equal)];
    if (both->first.isSigned())
      predicate = llvm::ICmpInst::getSignedPredicate(predicate);
    return builder.CreateICmp(predicate, both->first.value, both->second.value);
  }
};

} // namespace

llvm::Value *mayHold(const Expression &condition, llvm::IRBuilderBase &builder, Types &types,
                     const VariableFinder &find) {
  return Emitter{builder, types, find}.truth(condition);
}

} // namespace kloupe::debug
