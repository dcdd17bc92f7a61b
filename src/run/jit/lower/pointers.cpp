// Compiled code computes addresses as integers. Where one plainly comes from a single object, it
// becomes a pointer into that object again. That saves the look-up, keeps the object's bounds
// however far the address strays, and tells which objects need which shadows.
#include "jit/lower/passes.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

struct Source {
  /// In the order in which a value can move from one to the next.
  enum Kind : uint8_t { Unknown, Number, Object, Mixed };
  Kind kind = Unknown;
  Value *object = nullptr;

  bool operator==(const Source &) const = default;
};

Source either(Source first, Source second) {
  if (first.kind == Source::Unknown)
    return second;
  return second.kind == Source::Unknown || first == second ? first : Source{Source::Mixed};
}

class Sources {
public:
  explicit Sources(Function &function) {
    const ReversePostOrderTraversal blocks(&function);
    for (bool changed = true; std::exchange(changed, false);) {
      for (BasicBlock *block : blocks) {
        for (Instruction &instruction : *block) {
          if (!instruction.getType()->isIntegerTy())
            continue;
          const Source source = either(of(&instruction), compute(instruction));
          changed |= std::exchange(known[&instruction], source) != source;
        }
      }
    }
  }

  Source of(Value *value) const {
    if (auto *cast = dyn_cast<PtrToIntOperator>(value))
      return ofPointer(cast->getPointerOperand());
    if (auto *expression = dyn_cast<ConstantExpr>(value))
      return compute(*expression, expression->getOpcode());
    if (isa<UndefValue>(value))
      return {};
    return isa<Instruction>(value) && value->getType()->isIntegerTy() ? known.lookup(value)
                                                                      : Source{Source::Number};
  }

private:
  static Source ofPointer(Value *pointer) {
    Value *root = getUnderlyingObject(pointer, /*MaxLookup=*/0);
    return isa<GlobalVariable, AllocaInst>(root) ? Source{Source::Object, root}
                                                 : Source{Source::Mixed};
  }

  Source compute(Instruction &instruction) const {
    if (isa<PtrToIntInst>(instruction))
      return of(&instruction);
    if (markerOf(&instruction) == Marker::Unset)
      return {};
    if (!isa<PHINode, SelectInst>(instruction))
      return compute(instruction, instruction.getOpcode());
    Source source;
    for (Value *choice : drop_begin(instruction.operands(), isa<SelectInst>(instruction) ? 1 : 0))
      source = either(source, of(choice));
    return source;
  }

  Source compute(User &operation, unsigned opcode) const {
    if (opcode == Instruction::Trunc || opcode == Instruction::ZExt)
      return of(operation.getOperand(0));
    if (!Instruction::isBinaryOp(opcode) && opcode != Instruction::SExt)
      return {Source::Number};
    Source first = of(operation.getOperand(0));
    Source second =
        opcode == Instruction::SExt ? Source{Source::Number} : of(operation.getOperand(1));
    if (first.kind == Source::Unknown || second.kind == Source::Unknown)
      return {};
    if (first.kind == Source::Number && second.kind == Source::Number)
      return first;
    const auto *mask = dyn_cast<ConstantInt>(operation.getOperand(operation.getNumOperands() - 1));
    const bool commutes =
        opcode == Instruction::Add || opcode == Instruction::Or || opcode == Instruction::Xor;
    if (commutes && first.kind == Source::Number)
      std::swap(first, second);
    const bool keepsObject = commutes || opcode == Instruction::Sub ||
                             (opcode == Instruction::And && mask && mask->isNegative());
    return keepsObject && second.kind == Source::Number ? first : Source{Source::Mixed};
  }

  DenseMap<Value *, Source> known;
};

} // namespace

void recoverPointers(Function &function) {
  std::vector<IntToPtrInst *> casts;
  for (Instruction *instruction : instructionsOf(function))
    if (auto *cast = dyn_cast<IntToPtrInst>(instruction); cast && isKernelPointer(cast->getType()))
      casts.push_back(cast);
  if (casts.empty())
    return;
  const Sources sources(function);
  for (IntToPtrInst *cast : casts) {
    const Source source = sources.of(cast->getOperand(0));
    if (source.kind != Source::Object)
      continue;
    Builder builder(cast);
    Value *offset = builder.CreateSub(builder.CreateZExt(cast->getOperand(0), builder.getInt64Ty()),
                                      builder.CreatePtrToInt(source.object, builder.getInt64Ty()));
    Value *pointer =
        builder.Insert(GetElementPtrInst::Create(builder.getInt8Ty(), source.object, offset));
    cast->replaceAllUsesWith(builder.CreateAddrSpaceCast(pointer, cast->getType()));
    cast->eraseFromParent();
  }
}

} // namespace kloupe::engine
