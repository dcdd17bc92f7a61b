// One AMD instruction at a time: from our own table on gfx6 and gfx7, and from LLVM on later GPUs.
#pragma once

#include "isa/gcn/traits.h"
#include "model/instruction.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

namespace kloupe::isa::gcn {

using Code = std::span<const uint8_t>;

/// The first bytes of `code` as a number. Those past its end count as zeros.
template <typename Integer> Integer leading(Code code) {
  Integer value = 0;
  if (code.size() >= sizeof value) [[likely]]
    std::memcpy(&value, code.data(), sizeof value);
  else
    std::copy(code.begin(), code.end(), reinterpret_cast<uint8_t *>(&value));
  return value;
}

struct OperandLists;

/// In each function `code` starts at the instruction and holds at least four bytes.
class Reader {
public:
  struct Step {
    unsigned size = 4; ///< For words that are no instruction, the length of their encoding.
    bool hasTarget = false;
  };

  struct Written {
    char *end = nullptr; ///< Null if nothing was written.
    unsigned size = 0;
  };
  /// How many characters writePlain() may overwrite.
  static constexpr size_t plainRoom = 512;

  virtual ~Reader() = default;
  /// How far read() would go, found faster.
  virtual Step step(Code code) = 0;
  /// Sets size, mnemonic and operands, in LLVM's syntax. Null if the words are no instruction.
  virtual const Traits *read(Code code, model::Instruction &instruction) = 0;
  /// Writes what read() would give straight to `out`, with a space after the mnemonic. A reader may
  /// decline any instruction, and must decline one that has a target or is shorter than its
  /// encoding.
  virtual Written writePlain(Code, char * /*out*/) { return {}; }
  /// As read(), and appends to the registers read and written.
  virtual const Traits *readWithRegisters(Code code, model::Instruction &instruction) = 0;
  /// Of the instruction at `code`, which readWithRegisters() has just read.
  virtual OperandLists listOperands(Code code) = 0;
};

std::unique_ptr<Reader> makeTableReader(unsigned generation);

/// `arch` is LLVM's name. A `waveSize` of 0 is the GPU's default. Fails if there is no such GPU.
std::unique_ptr<Reader> makeReader(const std::string &arch, unsigned waveSize);

} // namespace kloupe::isa::gcn
