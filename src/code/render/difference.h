// What `kloupe diff` prints about one pair of functions.
#pragma once

#include "analysis/difference.h"
#include "render/json.h"

namespace kloupe::render {

struct Comparison {
  struct Side {
    const model::Module *module = nullptr;
    const model::Function *function = nullptr; ///< Null if this file lacks it.
    std::vector<model::Instruction> code;
    std::vector<model::Relocation> relocations;

    analysis::Version version() const { return {*function, code, relocations}; }
  };

  Side first;
  Side second;
  /// Nothing if the bytes are the same, or cannot be decoded.
  std::optional<analysis::CodeDifference> code;

  /// "same", "changed", "removed" or "added".
  std::string_view status() const;
};

/// `context` is the number of unchanged instructions around a change; without it no code is shown.
void writeComparison(Output &output, const Comparison &comparison, std::optional<size_t> context);
void writeComparison(Json &json, const Comparison &comparison);

} // namespace kloupe::render
