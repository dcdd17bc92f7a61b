// OpenCL C expressions, with gdb's `@` and `$N`, as a tree.
#pragma once

#include "debug/expression/value.h"

namespace kloupe::debug {

enum class Operator : uint8_t {
  None,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  And,
  Or,
  Not,
  Complement,
};

struct Expression {
  enum class Kind : uint8_t {
    Literal,
    Name,
    TypeName,
    Unary,
    Binary,
    Assign,      ///< With an operator, if it is a compound assignment.
    AssignAfter, ///< `x++` or `x--`: the same, but it gives the old value.
    Choice,
    Comma,
    Cast, ///< With several operands, a vector literal.
    SizeOf,
    AddressOf,
    Dereference,
    Index,
    Member,
    Repeat, ///< gdb's `first@count`.
    Call,
  };

  Kind kind = Kind::Literal;
  Operator op = Operator::None;
  std::string name;
  const Type *type = nullptr; ///< Of a literal or cast.
  uint64_t bits = 0;          ///< Of a literal.
  std::vector<Expression> operands;
};

/// The names of the variables and constants that it uses.
std::vector<std::string> namesIn(const Expression &expression);

/// Fails, naming the place, if `text` is no expression or type name. `context` tells
/// variables from types and macros, and owns the types that the tree refers to.
Expression parseExpression(std::string_view text, Context &context);

} // namespace kloupe::debug
