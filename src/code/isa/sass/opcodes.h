// What each SASS opcode does, as far as graphs and statistics care.
#pragma once

#include "model/instruction.h"

#include <string_view>

namespace kloupe::isa::sass {

struct Opcode {
  model::Unit unit = model::Unit::Vector;
  model::Flow flow = model::Flow::Next;
  model::Access access = model::Access::None;
  model::Space space = model::Space::None;
};

/// `mnemonic` may have modifiers, as in LDG.E.64.
Opcode classify(std::string_view mnemonic);

} // namespace kloupe::isa::sass
