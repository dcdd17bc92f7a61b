// Pure functions that lifted code calls on the host, for what is rare and long to say in IR.
#pragma once

#include "jit/lower/build.h"

namespace kloupe::engine::ptx {

enum class Rounding : uint8_t {
  Nearest,
  Zero,
  Down,
  Up,
  Odd, ///< Towards zero, with the last bit set if that lost anything. It may be rounded again.
};

enum class DoubleOperation : uint8_t { Add, Multiply, MultiplyAdd, Divide, SquareRoot };

namespace host {
/// (mask, base, offset)
constexpr const char *findNthBit = "kloupe.ptx.find_nth_bit";
/// (bits) to a float
constexpr const char *widenE4m3 = "kloupe.ptx.widen_e4m3";
/// (float, PtxType::Kind, Rounding) to the bits of a type of at most 16
constexpr const char *narrowFloat = "kloupe.ptx.narrow_float";
/// (64 bits, is signed, bits of precision, Rounding) to a double that needs no more rounding
constexpr const char *roundInteger = "kloupe.ptx.round_integer";
/// (DoubleOperation, Rounding, double, double, double)
constexpr const char *roundedDouble = "kloupe.ptx.rounded_double";
} // namespace host

llvm::Value *callHost(Builder &builder, const char *symbol, llvm::Type *result,
                      llvm::ArrayRef<llvm::Value *> arguments);
std::vector<std::pair<std::string, void *>> hostFunctions();

} // namespace kloupe::engine::ptx
