// The functions and constants of OpenCL C that an expression may use.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

/// `arguments` are loaded. Fails, by name, on a function that is not provided.
Value callBuiltin(const std::string &name, std::span<const Value> arguments, Context &context);

/// `true`, `NULL`, `INT_MAX`, `M_PI_F` and the like.
std::optional<Value> builtinConstant(std::string_view name, Types &types);

} // namespace kloupe::debug
