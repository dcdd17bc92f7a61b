#include "front/ptx/counting.h"

#include "front/ptx/matrix/fragments.h"
#include "jit/counting.h"
#include "support/text.h"

namespace kloupe::engine::ptx {
namespace {

bool isOneOf(std::string_view name, std::string_view list) {
  return llvm::is_contained(split(list, ' '), name);
}

/// A thread's share of the product.
Operations operationsOfProduct(const Instruction &instruction) {
  Instruction copy(instruction.statement);
  const Shape shape = takeShape(copy);
  const bool isSparse = takeSparse(copy);
  const unsigned threads = instruction.name == "wgmma"                  ? 4 * warpSize
                           : shape == Shape{8, 8, 4} && copy.has("f16") ? warpSize / 4
                                                                        : warpSize;
  return operationsOf(Work::Matrix, shape.m * shape.n * shape.k * (isSparse ? 1 : 2) / threads);
}

Operations operationsOfInstruction(const Instruction &instruction) {
  const std::string_view name = instruction.name;
  if (name == "mma" || (name == "wmma" && instruction.has("mma")) || instruction.has("mma_async"))
    return operationsOfProduct(instruction);
  std::optional<PtxType> type;
  for (const std::string_view word : instruction.modifiers)
    type = type ? type : formats::nvidia::findPtxType(word);
  if (!type || type->kind == PtxType::Predicate)
    return {};
  if (isOneOf(name, "rcp sqrt rsqrt sin cos lg2 ex2 tanh"))
    return operationsOf(Work::Special, type->lanes);
  const Work work = !type->isFloat()       ? Work::Integer
                    : type->laneBits == 64 ? Work::Double
                    : type->laneBits == 32 ? Work::Float
                                           : Work::Half;
  if (isOneOf(name, "fma mad madc mad24"))
    return operationsOf(work, 2 * type->lanes);
  if (isOneOf(name, "dp2a dp4a"))
    return operationsOf(work, name == "dp2a" ? 4 : 8);
  if (isOneOf(name, "add addc sub subc mul mul24 div rem min max abs sad and or xor not lop3 shl "
                    "shr shf popc clz bfe bfi brev"))
    return operationsOf(work, type->lanes);
  return {};
}

} // namespace

void markInstruction(Builder &builder, const Instruction &instruction) {
  const PtxStatement &statement = instruction.statement;
  const std::string guard =
      statement.guard.empty()
          ? ""
          : fmt::format("@{}{} ", statement.guardNegated ? "!" : "", statement.guard);
  markCode(builder, operationsOfInstruction(instruction),
           trim(fmt::format("{}{} {}", guard, instruction.mnemonic, statement.operands)));
}

void markJump(llvm::BasicBlock &before, const Instruction &instruction) {
  if (isOneOf(instruction.name, "bra brx ret exit") && before.getTerminator())
    markBranch(*before.getTerminator());
}

} // namespace kloupe::engine::ptx
