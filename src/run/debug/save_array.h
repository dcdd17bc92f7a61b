// An array in the kernel's memory, as a file for other tools.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

struct ArrayFile {
  std::string contents;
  std::string summary; ///< What it holds, in a line.
};

/// NumPy's format. Array dimensions and vector lanes become axes. If `width` is not zero, the first
/// axis is cut into rows of that length.
ArrayFile asNpy(const Value &array, uint64_t width, Context &context);

/// A picture with one pixel for each element, `width` to a row: grey for scalars, and colour from
/// the first three lanes of vectors. Bytes show as they are, and other numbers are scaled from the
/// least to the greatest. NaNs are magenta, infinities yellow and unset elements cyan.
/// `isImage` widens that range to take in 0 and 1.
ArrayFile asPng(const Value &array, uint64_t width, bool isImage, Context &context);

} // namespace kloupe::debug
