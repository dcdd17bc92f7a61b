// What each gfx6/gfx7 operand code is called, ready to be copied without a loop.
#pragma once

#include "isa/gcn/opcode_table.h"

namespace kloupe::isa::gcn {

struct Name {
  char text[15] = {};
  uint8_t size = 0; ///< 0 if the code names nothing of this width.
};

class RegisterNames {
public:
  explicit RegisterNames(unsigned generation);
  /// `dwords` is at most 16.
  const Name &of(unsigned operandCode, unsigned dwords) const { return names[dwords][operandCode]; }

private:
  std::vector<std::array<Name, code::count>> names;
};

} // namespace kloupe::isa::gcn
