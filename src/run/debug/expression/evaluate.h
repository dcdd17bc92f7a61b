// Expressions to values.
#pragma once

#include "debug/expression/syntax.h"

namespace kloupe::debug {

/// The result may still be unread, in memory.
Value evaluate(const Expression &expression, Context &context);
Value evaluate(std::string_view text, Context &context);

/// Whether a condition is true; nothing if it depends on an unset value.
std::optional<bool> holds(const Expression &condition, Context &context);

/// Converts `source` as an assignment does, stores it, and returns it.
Value assign(const Value &target, Value source, Context &context);

/// Element `index` of an array, a vector or what a pointer points to.
Value elementOf(Value whole, uint64_t index, Context &context);

/// Also in its base classes and anonymous members.
std::optional<Value> findMember(const Value &record, const std::string &name, Context &context);

} // namespace kloupe::debug
