// Images and samplers in expressions.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

/// For an image, a copy of its pixels as a kernel would read them: rows of float4, int4 or uint4.
std::optional<Value> pixelsOf(Value value, Context &context);

/// What follows the type's name when a loaded image or sampler is shown. Empty for anything else.
std::string describeOpaque(const Value &value, Context &context);

/// read_imagef, get_image_width and their kin; nothing for any other name.
std::optional<Value> callImageBuiltin(const std::string &name, std::span<const Value> arguments,
                                      Context &context);

} // namespace kloupe::debug
