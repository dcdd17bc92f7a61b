// OpenCL C after preprocessing, as tokens that remember their lines in the user's files.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace kloupe::reduce {

struct Token {
  enum class Kind : uint8_t { Identifier, String, Comment, Pragma, Other };
  /// What an identifier stands for.
  enum class Role : uint8_t {
    Builtin, ///< Nothing that the user declared: get_global_id, the x of v.x, an attribute.
    Local,   ///< A parameter, local variable, field or label.
    Global,  ///< A name of the user's, which may be one declared at file scope.
  };

  Kind kind = Kind::Other;
  Role role = Role::Builtin;
  std::string before; ///< White space.
  std::string text;   ///< A pragma is one token, with its whole line.
  unsigned line = 0;  ///< Where it came from. 0 for what was added.
};

/// One declaration or pragma at file scope, with the comments right above it.
struct Item {
  std::vector<Token> tokens;
  std::set<std::string> declares;
  /// Those of them that another unit may define differently: types, and what is static.
  std::set<std::string> definesPrivately;
  bool alwaysNeeded = false; ///< Its use cannot be told from names, as with a pragma.
};

using Source = std::vector<Item>;

struct Rendered {
  std::string text;
  std::vector<size_t> offsets;   ///< Of each token.
  std::vector<unsigned> origins; ///< For each line from the first, the line that it came from.

  /// 0 if the line is not there or was added.
  unsigned originOf(unsigned line) const {
    return line - 1 < origins.size() ? origins[line - 1] : 0;
  }
};

Rendered render(std::span<const Token> tokens);
Rendered render(const Source &source);

/// With the number of its unit, follows a name that an earlier unit uses for something else.
constexpr std::string_view unitSuffix = "_unit";

/// One source from the units of a linked program, without what `kernel` does not use.
Source mergeUsed(std::vector<Source> units, const std::string &kernel);

/// Whether the source uses the builtin function `name`.
bool usesBuiltin(const Source &source, std::string_view name);

} // namespace kloupe::reduce
