// Just enough of the preprocessor's macros to follow `#include MACRO(name)`.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::clsource {

/// Conditionals are not evaluated, so a name keeps every definition that it was ever given.
class Macros {
public:
  /// `text` is what follows #define.
  void define(std::string_view text);
  bool defines(const std::string &name) const { return definitions.contains(name); }
  /// What `text` may expand to: with each macro's first definition, with each one's second, and so
  /// on.
  std::vector<std::string> expansions(std::string_view text) const;
  /// Adds every name that one of these may expand to.
  void addNamesBehind(std::set<std::string> &names) const;

private:
  using Tokens = std::vector<std::string>;
  struct Definition {
    std::optional<Tokens> parameters;
    Tokens body;
  };
  class Expander;

  std::map<std::string, std::vector<Definition>> definitions;
};

} // namespace kloupe::clsource
