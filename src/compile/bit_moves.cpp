#include "compile/bit_moves.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/IR/IRBuilder.h>

namespace kloupe::compile {

using namespace llvm;

namespace {

unsigned lanesIn(const Value *vector) {
  return cast<FixedVectorType>(vector->getType())->getNumElements();
}

Value *shuffle(IRBuilderBase &builder, Type *type, Value *source, Value *mask) {
  Value *result = Constant::getNullValue(type);
  for (unsigned lane = 0; lane < lanesIn(mask); ++lane) {
    Value *index = builder.CreateAnd(builder.CreateExtractElement(mask, lane), lanesIn(source) - 1);
    result = builder.CreateInsertElement(result, builder.CreateExtractElement(source, index), lane);
  }
  return result;
}

} // namespace

Value *moveBits(IRBuilderBase &builder, StringRef name, Type *type, ArrayRef<Value *> arguments) {
  if (name == "shuffle" && arguments.size() == 2)
    return shuffle(builder, type, arguments[0], arguments[1]);
  if (arguments.size() != 3)
    return nullptr;
  if (name == "shuffle2")
    return shuffle(builder, type,
                   builder.CreateShuffleVector(arguments[0], arguments[1],
                                               to_vector(seq<int>(0, 2 * lanesIn(arguments[0])))),
                   arguments[2]);
  if (name == "select")
    return builder.CreateSelect(type->isVectorTy() ? builder.CreateIsNeg(arguments[2])
                                                   : builder.CreateIsNotNull(arguments[2]),
                                arguments[1], arguments[0]);
  if (name != "bitselect")
    return nullptr;
  const auto bits = [&](unsigned index) {
    return builder.CreateBitCast(
        arguments[index], type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits())));
  };
  Value *kept = builder.CreateAnd(bits(0), builder.CreateNot(bits(2)));
  return builder.CreateBitCast(builder.CreateOr(kept, builder.CreateAnd(bits(1), bits(2))), type);
}

} // namespace kloupe::compile
