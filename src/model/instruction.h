// One decoded instruction of any instruction set: all that analyses and renderers know of it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kloupe::model {

enum class Flow : uint8_t {
  Next,
  Branch, ///< To `targets`; none if they cannot be known.
  Call,   ///< Of `callees`; none if they cannot be known.
  Return, ///< Also the end of a kernel.
  Stop,   ///< A trap, or a call that does not return.
};

enum class Unit : uint8_t {
  Other,
  Scalar,
  Vector,
  Transcendental,
  Matrix,
  Memory,
  Control,
  Barrier,
  Wait,
};

enum class Space : uint8_t { None, Global, Local, Constant, Private, Generic, Image };
enum class Access : uint8_t { None, Load, Store, Atomic };

/// For PTX, General registers are numbered in the order in which the function first names them.
enum class RegisterFile : uint8_t { Sgpr, Vgpr, Agpr, General, Predicate, Special };

struct Registers {
  RegisterFile file = RegisterFile::General;
  uint32_t first = 0;
  uint32_t count = 1;
};

struct Instruction {
  uint64_t address = 0;  ///< For PTX, the number of the instruction in its function.
  uint32_t size = 0;     ///< Bytes of Function::code, from address - Function::address. PTX: 0.
  bool valid = true;     ///< False for bytes that are no instruction, shown as data.
  uint32_t textLine = 0; ///< Where the code is text, the line in that file.

  std::string label; ///< A name that the input gives this place, if it is a branch target.
  std::string guard; ///< Such as "@!%p1".
  std::string mnemonic;
  std::string operands;

  Flow flow = Flow::Next;
  bool conditional = false; ///< Control may also go on to the next instruction.
  std::vector<uint64_t> targets;
  std::vector<std::string> callees;

  Unit unit = Unit::Other;
  Space space = Space::None;
  Access access = Access::None;
  std::vector<Registers> reads;
  std::vector<Registers> writes;
};

} // namespace kloupe::model
