// The first contents of a PTX variable.
#pragma once

#include "formats/nvidia/ptx.h"
#include "formats/nvidia/ptx_constants.h"

namespace kloupe::formats::nvidia {

/// Bytes of a variable that hold the address of another, or of a function.
struct PtxRelocation {
  uint64_t offset = 0;
  unsigned size = 0;
  std::string_view symbol;
  int64_t addend = 0;
  bool generic = false; ///< Otherwise it is the address in the symbol's own space.
  unsigned shift = 0;   ///< `0xFF00(symbol)` takes the address from bit 8 on.
};

struct PtxContents {
  std::vector<uint8_t> bytes; ///< Zeros follow, up to the variable's size.
  std::vector<PtxRelocation> relocations;
};

/// Fails, without a line, if the initializer is malformed or does not fit.
PtxContents parseInitializer(const PtxVariable &variable);

/// The bits of a constant as a value of `type`. Fails if it cannot be one.
uint64_t bitsAs(const PtxConstant &constant, PtxType type);

} // namespace kloupe::formats::nvidia
