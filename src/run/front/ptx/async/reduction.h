// What the reducing copies and `sured` do to memory.
#pragma once

#include "device/group.h"
#include "front/ptx/instruction.h"

namespace kloupe::engine::ptx {

struct Reduction {
  enum Operator : uint8_t { Add, Min, Max, Inc, Dec, And, Or, Xor };

  Operator what = Add;
  PtxType type;
  bool flushes = false; ///< Subnormal floats count as zero.

  /// Both are zero-extended, and the bits of the result beyond the type mean nothing.
  uint64_t apply(uint64_t old, uint64_t operand) const;
};

Reduction::Operator takeOperator(Instruction &instruction);
/// Takes the operator and the type.
Reduction takeReduction(Instruction &instruction);
/// One atomic of the site for each element of `values`.
void reduce(Group &group, uint32_t site, const Location &at, const Reduction &reduction,
            const Carried &values);

} // namespace kloupe::engine::ptx
