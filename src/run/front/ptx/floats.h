// Pieces of floating-point IR with the GPU's rounding, flushing and NaNs.
#pragma once

#include "front/ptx/host_functions.h"
#include "front/ptx/integers.h"

namespace kloupe::engine::ptx {

/// Takes .rn, .rz, .rm or .rp. Without one, it is to nearest.
Rounding takeRounding(Instruction &instruction);
/// Takes .ftz. Before sm_20, every instruction flushes single precision.
bool takeFlush(const Lifter &lifter, Instruction &instruction, PtxType type);

/// A scalar of any float type as a float, or as a double if it is one. This is exact.
llvm::Value *widen(Builder &builder, llvm::Value *value, PtxType type);
/// A float or double as a scalar of `type`, which is not wider, with a NaN as the GPU writes it.
llvm::Value *narrow(Builder &builder, llvm::Value *value, PtxType type,
                    Rounding rounding = Rounding::Nearest);
/// A subnormal scalar of `type` becomes zero of its sign.
llvm::Value *flush(Builder &builder, llvm::Value *value, PtxType type);
/// The GPU also flushes a float that only the spacing of subnormals has rounded up to the least
/// normal one. `doubled` is twice the exact result, rounded.
llvm::Value *flushIfTiny(Builder &builder, llvm::Value *value, llvm::Value *doubled);
/// Zero of its sign, if `measure` is smaller in magnitude than `least`.
llvm::Value *zeroIfBelow(Builder &builder, llvm::Value *value, llvm::Value *measure, double least);
/// To the range from 0 to 1, where a NaN is 0.
llvm::Value *clampToUnit(Builder &builder, llvm::Value *value);
/// What is negative becomes 0, and a NaN stays.
llvm::Value *rectify(Builder &builder, llvm::Value *value);
llvm::Value *isNan(Builder &builder, llvm::Value *value);

/// The float next to the real number `value + error`, in the direction of `rounding`. Both are
/// doubles, and `error` is too small to change `value`.
llvm::Value *roundToFloat(Builder &builder, llvm::Value *value, llvm::Value *error,
                          Rounding rounding);
/// `left * right + addend` of floats, rounded once.
llvm::Value *fusedMultiplyAdd(Builder &builder, llvm::Value *left, llvm::Value *right,
                              llvm::Value *addend, Rounding rounding);

/// Stands for a float whose NaNs are all 0x7fffffff, as the results of the GPU's arithmetic are.
llvm::Value *withGpuNan(Builder &builder, llvm::Value *value);
/// Gives those their code, but only where the bits of a NaN can be told. It needs registers
/// promoted.
void settleNans(llvm::Function &function);

} // namespace kloupe::engine::ptx
