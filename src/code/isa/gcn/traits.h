// What an AMD instruction does, beyond its operands. Mnemonics are regular enough across gfx6 to
// gfx12 that one set of rules serves our own table and LLVM's.
#pragma once

#include "model/instruction.h"

#include <string_view>

namespace kloupe::isa::gcn {

/// Its part in computing and using a code address.
enum class AddressRole : uint8_t { None, GetPc, Add, Copy, Jump, Call };

struct Traits {
  model::Flow flow = model::Flow::Next;
  bool conditional = false;
  /// The low 16 bits are the distance to a target, in words, and the last operand.
  bool hasTarget = false;
  model::Unit unit = model::Unit::Other;
  model::Space space = model::Space::None;
  model::Access access = model::Access::None;
  AddressRole role = AddressRole::None;
  uint8_t counters = 0;
  /// For an atomic that returns nothing.
  uint8_t countersWithoutResult = 0;
};

/// 6 for gfx601, 9 for gfx90a and gfx9-generic, 12 for gfx1201; 0 if `arch` is no such name.
unsigned generationOf(std::string_view arch);

Traits traitsOf(std::string_view mnemonic, unsigned generation);

/// What the instruction whose first word is `word` waits for.
model::Waits waitsOf(std::string_view mnemonic, uint32_t word, unsigned generation);

} // namespace kloupe::isa::gcn
