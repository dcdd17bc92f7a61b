// Small pieces of integer IR that several kinds of instruction use.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

inline llvm::Constant *constantLike(const llvm::Value *value, int64_t number) {
  return llvm::ConstantInt::getSigned(value->getType(), number, /*ImplicitTrunc=*/true);
}

inline unsigned widthOf(const llvm::Value *value) {
  return value->getType()->getPrimitiveSizeInBits();
}

inline llvm::Value *resize(Builder &builder, llvm::Value *value, unsigned bits,
                           bool isSigned = false) {
  return builder.CreateIntCast(value, builder.getIntNTy(bits), isSigned);
}

/// The integer with the bits of any scalar.
inline llvm::Value *asBits(Builder &builder, llvm::Value *value) {
  return builder.CreateBitCast(value, builder.getIntNTy(widthOf(value)));
}

/// The part number `index` of those that have `bits` each, from the low end.
llvm::Value *partOf(Builder &builder, llvm::Value *whole, unsigned bits, unsigned index);
/// One integer of several, with the first at the low end.
llvm::Value *concatenate(Builder &builder, llvm::ArrayRef<llvm::Value *> parts);
/// `whole` with its bits from `position` on replaced by those of `part`.
llvm::Value *withPart(Builder &builder, llvm::Value *whole, llvm::Value *part, unsigned position);

llvm::Value *smaller(Builder &builder, llvm::Value *left, llvm::Value *right, bool isSigned);
llvm::Value *larger(Builder &builder, llvm::Value *left, llvm::Value *right, bool isSigned);
/// Clamps a signed value to the range of a narrower type. It keeps its own width.
llvm::Value *saturate(Builder &builder, llvm::Value *value, unsigned bits, bool toSigned);
llvm::Value *magnitude(Builder &builder, llvm::Value *value);

/// Lifts `d, a, b...` of one type by applying `compute` to each lane of the `inputs` sources.
void liftLanes(Lifter &lifter, const Instruction &instruction, PtxType type, unsigned inputs,
               llvm::function_ref<llvm::Value *(llvm::ArrayRef<llvm::Value *>)> compute);

/// By the name "and", "or" or "xor".
llvm::Value *combineLogically(Builder &builder, std::string_view name, llvm::Value *left,
                              llvm::Value *right);
/// An integer comparison by its PTX name, such as "lt" or "hs".
llvm::Value *compareIntegers(Builder &builder, std::string_view name, llvm::Value *left,
                             llvm::Value *right, bool isSigned);

} // namespace kloupe::engine::ptx
