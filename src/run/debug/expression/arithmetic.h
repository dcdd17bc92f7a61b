// OpenCL C's conversions and operators, on loaded values. What an unset lane touches is unset.
#pragma once

#include "debug/expression/syntax.h"

namespace kloupe::debug {

/// As a cast or an assignment does. A scalar fills every lane of a vector.
Value convert(const Value &value, const Type &to);
/// The type in which an operator works on these two.
const Type &commonType(const Type &left, const Type &right, Types &types);
/// What a comparison in `operands` gives: int, or a vector of signed integers as wide.
const Type &truthType(const Type &operands, Types &types);
/// 1 for a scalar and -1 for a vector, as OpenCL has it.
void setTruth(Value &result, unsigned lane, bool truth);
bool isNonZero(const Value &value, unsigned lane = 0);

Value applyUnary(Operator op, const Value &operand, Types &types);
Value applyBinary(Operator op, const Value &left, const Value &right, Types &types);

} // namespace kloupe::debug
