// What each PTX opcode does, as far as graphs, statistics and the uniformity analysis care.
#pragma once

#include "model/instruction.h"

#include <string_view>

namespace kloupe::formats::nvidia {

struct PtxOpcode {
  enum Result : uint8_t {
    None,      ///< The first operand is only read.
    Computed,  ///< The first operand is written, unless it is an address, from the others.
    PerThread, ///< It is written, and may differ between threads that give the same operands.
    PerWarp,   ///< It is written, with one value for all threads that take part.
  };

  model::Unit unit = model::Unit::Other;
  Result result = PerThread;
  model::Access access = model::Access::None;
};

/// Looks up an opcode without its modifiers, such as "ld". Null if it is unknown.
const PtxOpcode *findPtxOpcode(std::string_view name);

} // namespace kloupe::formats::nvidia
