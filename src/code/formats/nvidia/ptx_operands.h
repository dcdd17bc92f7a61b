// The operands of a PTX instruction as values. The reader keeps each statement's operands as text,
// so only the functions that someone looks into pay for this.
#pragma once

#include "formats/nvidia/ptx.h"
#include "formats/nvidia/ptx_constants.h"

namespace kloupe::formats::nvidia {

struct PtxOperand {
  enum Kind : uint8_t {
    Name, ///< A register, variable, function or label.
    Constant,
    Sink,    ///< `_`
    Vector,  ///< `{a, b}`
    Address, ///< `[a+4]`, whose one part is a Name or a Constant; or `[texture, {x, y}]`.
    List,    ///< `(a, b)` in a call.
    Pair,    ///< `d|p`
  };

  Kind kind = Name;
  bool negated = false; ///< `!p` or `-a`.
  std::string_view name;
  std::string_view suffix; ///< The x of `%tid.x`, the b0 of `a.b0`.
  PtxConstant constant;    ///< For a Name, what is added to it.
  /// `array[i]`: the one part of a Name is its subscript, in elements.
  std::vector<PtxOperand> parts;
};

/// Fails, without a line, if they are malformed.
std::vector<PtxOperand> parseOperands(const PtxStatement &statement);

/// Finds the declaration that a name in a function's body refers to.
class PtxNames {
public:
  PtxNames(const PtxDetail &parsed, const PtxBody &function);

  /// Null for a special register, a function, a label and what is not declared.
  const PtxVariable *find(std::string_view name, uint32_t scope) const;

  /// A name, and the scope that declares it.
  using Key = std::pair<std::string_view, uint32_t>;
  struct KeyHash {
    size_t operator()(const Key &key) const {
      return std::hash<std::string_view>{}(key.first) + key.second;
    }
  };

private:
  const PtxDetail &module;
  const PtxBody &body;
  std::unordered_map<Key, const PtxVariable *, KeyHash> plain;
  std::unordered_map<Key, const PtxVariable *, KeyHash> numbered;
};

} // namespace kloupe::formats::nvidia
