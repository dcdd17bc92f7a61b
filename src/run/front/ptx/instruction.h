// One PTX instruction while it is lifted. Whoever lifts it takes each modifier that it honours, and
// one that is left over refuses the kernel, so that none is ever ignored by mistake.
#pragma once

#include "formats/nvidia/ptx_operands.h"

#include <initializer_list>
#include <string>

namespace kloupe::engine::ptx {

using formats::nvidia::PtxOperand;
using formats::nvidia::PtxSpace;
using formats::nvidia::PtxStatement;
using formats::nvidia::PtxType;
using formats::nvidia::PtxVariable;

constexpr PtxType pred{PtxType::Predicate, 1};
constexpr PtxType b16{PtxType::Bits, 16};
constexpr PtxType b32{PtxType::Bits, 32};
constexpr PtxType b64{PtxType::Bits, 64};
constexpr PtxType s32{PtxType::Signed, 32};
constexpr PtxType f16{PtxType::Float, 16};
constexpr PtxType bf16{PtxType::BFloat, 16};
constexpr PtxType f32{PtxType::Float, 32};
constexpr PtxType f64{PtxType::Float, 64};

/// The lifter adds the file and line to each error that is thrown while an instruction is lifted:
/// `fail` for what is malformed, and refuse() for what is valid but not supported.
class Instruction {
public:
  explicit Instruction(const PtxStatement &source);

  const PtxStatement &statement;
  std::string mnemonic;  ///< "ld.shared::cta.u32".
  std::string_view name; ///< "ld".
  /// Those not yet taken, in order and without their dots: "shared::cta", "u32".
  std::vector<std::string_view> modifiers;
  std::vector<PtxOperand> operands;

  bool has(std::string_view modifier) const;
  /// Takes the modifier if it is there.
  bool accept(std::string_view modifier);
  /// Takes the first modifier that is one of `choices`. Empty if none is.
  std::string_view acceptOneOf(std::initializer_list<std::string_view> choices);
  /// The same, but fails if none is.
  std::string_view takeOneOf(std::initializer_list<std::string_view> choices);
  /// Takes the first modifier that names a type. Fails if none does.
  PtxType takeType();
  /// The same for a scalar integer type, which must have a size in the range.
  PtxType takeInteger(unsigned fewestBits = 16, unsigned mostBits = 64);
  /// Takes .v2, .v4 or .v8. One if there is none.
  unsigned takeLanes();
  /// Takes the state space. Nothing means a generic address.
  std::optional<PtxSpace> takeSpace();
  /// Takes what only concerns caches. With .L2::cache_hint, it also drops the last operand.
  void takeCacheHints();

  /// Fails if there are too few.
  const PtxOperand &operand(size_t index) const;
  /// Fails unless there are exactly `count`, or from `count` to `most`.
  void expectOperands(size_t count, size_t most = 0) const;
  /// Fails unless the operand is an integer literal.
  uint64_t literal(size_t index) const;

  /// Fails if a modifier is left, or an operand after the last that was asked for.
  void finish() const;
  [[noreturn]] void rejectType() const;
  /// Throws Unsupported: "the engine does not support `what`", or the mnemonic.
  [[noreturn]] void refuse(std::string_view what = {}) const;

private:
  mutable size_t used = 0;
};

} // namespace kloupe::engine::ptx
