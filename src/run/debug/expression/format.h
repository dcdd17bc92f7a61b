// Values as text, in gdb's forms.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

/// The letters that may follow `print/`.
constexpr std::string_view formatLetters = "xzduotcafs";

struct ValueFormat {
  char letter = 0;         ///< One of formatLetters, or 0 for the type's own form.
  unsigned elements = 200; ///< After this many, the rest is "...".
};

std::string formatValue(const Value &value, Context &context, ValueFormat format = {});

/// The same, with an error as the text, for lists in which one value must not hide the others.
std::string formatOrError(const Value &value, Context &context, ValueFormat format = {});

} // namespace kloupe::debug
