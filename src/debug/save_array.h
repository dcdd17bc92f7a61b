// An array in the kernel's memory, as a file for other tools.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

/// Writes NumPy's format. Array dimensions and vector lanes become axes. If `width` is not zero,
/// the first axis is cut into rows of that length. Returns a line that says what was written.
std::string saveNpy(const Value &array, uint64_t width, const std::string &path, Context &context);

/// Writes a picture with one pixel for each element, `width` to a row: grey for scalars, and colour
/// from the first three lanes of vectors. Bytes show as they are, and other numbers are scaled from
/// the least to the greatest. NaNs are magenta, infinities yellow and unset elements cyan.
std::string savePng(const Value &array, uint64_t width, const std::string &path, Context &context);

} // namespace kloupe::debug
