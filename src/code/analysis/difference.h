// How two versions of a function's code differ, leaving aside where things are and what labels
// are called.
#pragma once

#include "analysis/flow_graph.h"
#include "model/module.h"

namespace kloupe::analysis {

/// One version. Relocations name what the instructions at their addresses refer to.
struct Version {
  const model::Function &function;
  Code code;
  std::span<const model::Relocation> relocations;
};

struct Edit {
  enum class Kind : uint8_t { Same, Removed, Added };

  Kind kind = Kind::Same;
  uint32_t index = 0; ///< In the first version if Removed, otherwise in the second.
};

struct CodeDifference {
  CodeDifference(const Version &first, const Version &second, bool compareEncodings);

  std::vector<Edit> edits; ///< Every instruction of both, in order.
  uint32_t removed = 0;
  uint32_t added = 0;
  /// Instructions that read the same but have other bytes.
  uint32_t reencoded = 0;

  bool any() const { return removed != 0 || added != 0 || reencoded != 0; }
};

/// The instruction as a difference shows it: a branch with the offset of its target in the
/// function, and with the symbol that it refers to.
std::string describeInstruction(const Version &version, uint32_t index);

} // namespace kloupe::analysis
