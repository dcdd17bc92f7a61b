// TeraScale's control-flow instructions: 64 bits each. They start clauses, branch and write memory.
#pragma once

#include "isa/terascale/words.h"

#include <optional>

namespace kloupe::isa::terascale {

struct Control {
  enum class Role : uint8_t {
    Plain,
    AluClause,
    FetchClause,
    Export, ///< Of a vertex or pixel, or to memory.
    LoopStart,
    LoopEnd,
  };

  model::Instruction instruction; ///< Its text, unit and memory access.
  Role role = Role::Plain;
  uint32_t clause = 0; ///< Where the clause starts, in units of 64 bits.
  uint32_t count = 0;  ///< Of ALU slots, literals included, or of fetches.
  /// The control-flow instruction that it may jump to, or call.
  std::optional<uint32_t> target;
  bool goesToLoopEnd = false; ///< A break or continue that does not say where that is.
  bool endsProgram = false;
};

/// Nothing if the words are no instruction.
std::optional<Control> decodeControl(uint64_t words, Family family);

} // namespace kloupe::isa::terascale
