// Each operation here gives exactly what expression/arithmetic.cpp gives, or is left to it.
#include "debug/condition_code.h"

#include "debug/expression/arithmetic.h"
#include "debug/expression/evaluate.h"
#include "debug/static_view.h"
#include "support/error.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace kloupe::debug {
namespace {

using Kind = Expression::Kind;
using llvm::CmpInst;
using llvm::Instruction;

bool isSigned(const Type &type) { return type.lane().kind == Type::Kind::Signed; }

/// A number or a vector, as code.
struct Code {
  llvm::Value *value = nullptr;
  const Type *type = nullptr;

  bool isFloat() const { return type->lane().isFloat(); }
};

bool isComputable(const Type &type) {
  const Type &lane = type.lane();
  return lane.isInteger() || (lane.isFloat() && lane.size >= 4);
}

/// The instructions for an operator on signed, unsigned and floating-point numbers; 0 for none.
struct Operation {
  Operator op;
  std::array<unsigned, 3> opcodes;
};

constexpr Operation comparisons[] = {
    {Operator::Equal, {CmpInst::ICMP_EQ, CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ}},
    {Operator::NotEqual, {CmpInst::ICMP_NE, CmpInst::ICMP_NE, CmpInst::FCMP_UNE}},
    {Operator::Less, {CmpInst::ICMP_SLT, CmpInst::ICMP_ULT, CmpInst::FCMP_OLT}},
    {Operator::LessEqual, {CmpInst::ICMP_SLE, CmpInst::ICMP_ULE, CmpInst::FCMP_OLE}},
    {Operator::Greater, {CmpInst::ICMP_SGT, CmpInst::ICMP_UGT, CmpInst::FCMP_OGT}},
    {Operator::GreaterEqual, {CmpInst::ICMP_SGE, CmpInst::ICMP_UGE, CmpInst::FCMP_OGE}}};

constexpr Operation arithmetic[] = {
    {Operator::Add, {Instruction::Add, Instruction::Add, Instruction::FAdd}},
    {Operator::Subtract, {Instruction::Sub, Instruction::Sub, Instruction::FSub}},
    {Operator::Multiply, {Instruction::Mul, Instruction::Mul, Instruction::FMul}},
    {Operator::Divide, {Instruction::SDiv, Instruction::UDiv, Instruction::FDiv}},
    {Operator::Remainder, {Instruction::SRem, Instruction::URem}},
    {Operator::BitAnd, {Instruction::And, Instruction::And}},
    {Operator::BitOr, {Instruction::Or, Instruction::Or}},
    {Operator::BitXor, {Instruction::Xor, Instruction::Xor}}};

unsigned opcodeIn(std::span<const Operation> table, Operator op, const Type &type) {
  auto row = std::ranges::find(table, op, &Operation::op);
  return row == table.end() ? 0 : row->opcodes[type.lane().isFloat() ? 2 : !isSigned(type)];
}

struct Emitter {
  llvm::IRBuilderBase &builder;
  Symbols &symbols;
  const Site &site;
  const VariableFinder &find;

  llvm::Type *typeOf(const Type &type) const {
    const Type &lane = type.lane();
    llvm::Type *scalar = !lane.isFloat()  ? builder.getIntNTy(8 * lane.size)
                         : lane.size == 4 ? builder.getFloatTy()
                                          : builder.getDoubleTy();
    return type.isVector() ? llvm::FixedVectorType::get(scalar, type.count) : scalar;
  }

  Code workItemCall(const std::string &name, uint32_t dimension) const {
    const Type &type = symbols.types.sizeType();
    llvm::FunctionCallee function = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
        fmt::format("_Z{}{}j", name.size(), name), typeOf(type), builder.getInt32Ty());
    return {builder.CreateCall(function, builder.getInt32(dimension)), &type};
  }

  /// What the interpreter can settle now: a constant, or a fixed part of a variable.
  std::optional<Code> settled(const Expression &expression) const {
    StaticView view(symbols, &site);
    std::optional<Value> value;
    try {
      value = evaluate(expression, view);
    } catch (const Error &) {
      return std::nullopt;
    }
    const Type &type = *value->type;
    if (!isComputable(type))
      return std::nullopt;
    if (value->loaded && !view.sawVariables() && !type.isVector()) {
      llvm::Value *bits =
          builder.CreateTrunc(builder.getInt64(value->bits()), builder.getIntNTy(8 * type.size));
      return Code{builder.CreateBitCast(bits, typeOf(type)), &type};
    }
    std::optional<StaticView::Part> part = view.locate(*value);
    llvm::Value *start = part ? find(*part->variable) : nullptr;
    if (!start)
      return std::nullopt;
    llvm::Value *address = builder.CreatePtrAdd(start, builder.getInt64(part->offset));
    return Code{builder.CreateAlignedLoad(typeOf(type), address, llvm::Align(1)), &type};
  }

  std::optional<Code> convert(std::optional<Code> from, const Type &to) const {
    if (!from || !isComputable(to) || to.kind == Type::Kind::Bool ||
        (from->isFloat() && !to.lane().isFloat()) ||
        (from->type->isVector() && from->type->count != to.laneCount()))
      return std::nullopt;
    llvm::Value *value = from->value;
    if (to.isVector() && !from->type->isVector())
      value = builder.CreateVectorSplat(to.count, value);
    auto cast = llvm::CastInst::getCastOpcode(value, isSigned(*from->type), typeOf(to), false);
    return Code{builder.CreateCast(cast, value, typeOf(to)), &to};
  }

  /// The result of a comparison in `operands`.
  Code fromTruth(llvm::Value *truth, const Type &operands) const {
    const Type &type = truthType(operands, symbols.types);
    return {builder.CreateIntCast(truth, typeOf(type), type.isVector()), &type};
  }

  std::optional<Code> binary(const Expression &expression) const {
    std::optional<Code> left = number(expression.operands[0]);
    std::optional<Code> right = number(expression.operands[1]);
    if (!left || !right ||
        (left->type->isVector() && right->type->isVector() &&
         (left->type->element != right->type->element || left->type->count != right->type->count)))
      return std::nullopt;
    const Type &type = commonType(*left->type, *right->type, symbols.types);
    left = convert(left, type);
    right = convert(right, type);
    if (!left || !right)
      return std::nullopt;
    if (auto predicate =
            static_cast<CmpInst::Predicate>(opcodeIn(comparisons, expression.op, type)))
      return fromTruth(builder.CreateCmp(predicate, left->value, right->value), type);
    unsigned opcode = opcodeIn(arithmetic, expression.op, type);
    const auto *divisor = llvm::dyn_cast<llvm::ConstantInt>(right->value);
    bool mayTrap =
        Instruction::isIntDivRem(opcode) && !(divisor && divisor->getValue().isStrictlyPositive());
    if (opcode == 0 || mayTrap)
      return std::nullopt;
    return Code{
        builder.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), left->value, right->value),
        &type};
  }

  std::optional<Code> floatCall(std::string_view name, const Code &argument) const {
    llvm::Value *size = builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, argument.value);
    if (name == "fabs")
      return Code{size, argument.type};
    if (name != "isnan" && name != "isinf" && name != "isfinite")
      return std::nullopt;
    CmpInst::Predicate predicate = name == "isnan"   ? CmpInst::FCMP_UNO
                                   : name == "isinf" ? CmpInst::FCMP_OEQ
                                                     : CmpInst::FCMP_OLT;
    llvm::Value *infinity = llvm::ConstantFP::getInfinity(size->getType());
    return fromTruth(builder.CreateFCmp(predicate, size, infinity), *argument.type);
  }

  std::optional<Code> call(const Expression &expression) const {
    std::optional<Code> argument =
        expression.operands.size() == 1 ? number(expression.operands[0]) : std::nullopt;
    std::string_view name = expression.name;
    if (!argument)
      return std::nullopt;
    if (argument->isFloat())
      return floatCall(name, *argument);
    if ((name == "any" || name == "all") && argument->type->isVector()) {
      llvm::Value *lanes = builder.CreateIsNeg(argument->value);
      return fromTruth(name == "any" ? builder.CreateOrReduce(lanes)
                                     : builder.CreateAndReduce(lanes),
                       symbols.types.intType());
    }
    const auto *dimension = llvm::dyn_cast<llvm::ConstantInt>(argument->value);
    if (dimension && !argument->type->isVector() && dimension->getValue().ult(3) &&
        llvm::is_contained({"get_global_id", "get_local_id", "get_group_id", "get_global_size",
                            "get_local_size", "get_num_groups"},
                           name))
      return workItemCall(expression.name, dimension->getZExtValue());
    return std::nullopt;
  }

  std::optional<Code> number(const Expression &expression) const {
    if (std::optional<Code> known = settled(expression))
      return known;
    if (expression.kind == Kind::Binary)
      return binary(expression);
    if (expression.kind == Kind::Call)
      return call(expression);
    if (expression.kind == Kind::Cast && expression.operands.size() == 1)
      return convert(number(expression.operands[0]), *expression.type);
    return std::nullopt;
  }

  /// False only where the expression's truth is not `wanted`.
  llvm::Value *mayBe(bool wanted, const Expression &expression) const {
    if (expression.kind == Kind::Unary && expression.op == Operator::Not)
      return mayBe(!wanted, expression.operands[0]);
    if (expression.kind == Kind::Binary &&
        (expression.op == Operator::And || expression.op == Operator::Or)) {
      llvm::Value *left = mayBe(wanted, expression.operands[0]);
      llvm::Value *right = mayBe(wanted, expression.operands[1]);
      return (expression.op == Operator::And) == wanted ? builder.CreateAnd(left, right)
                                                        : builder.CreateOr(left, right);
    }
    std::optional<Code> code = number(expression);
    if (!code || code->type->isVector())
      return builder.getTrue();
    llvm::Value *zero = llvm::Constant::getNullValue(code->value->getType());
    llvm::Value *truth = builder.CreateCmp(code->isFloat() ? CmpInst::FCMP_UNE : CmpInst::ICMP_NE,
                                           code->value, zero);
    return wanted ? truth : builder.CreateNot(truth);
  }
};

} // namespace

llvm::Value *mayApply(const Probe &probe, llvm::IRBuilderBase &builder, Symbols &symbols,
                      const VariableFinder &find) {
  Emitter emitter{builder, symbols, symbols.sites[probe.site], find};
  llvm::Value *may = probe.condition ? emitter.mayBe(true, *probe.condition) : builder.getTrue();
  for (uint32_t axis = 0; axis < probe.workItem.size(); ++axis) {
    llvm::Value *id = emitter.workItemCall("get_global_id", axis).value;
    may = builder.CreateAnd(may, builder.CreateICmpEQ(builder.CreateZExt(id, builder.getInt64Ty()),
                                                      builder.getInt64(probe.workItem[axis])));
  }
  return may;
}

} // namespace kloupe::debug
