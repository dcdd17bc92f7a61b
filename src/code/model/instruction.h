// One decoded instruction of any instruction set: all that analyses and renderers know of it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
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
/// AMD's Special registers have their operand codes: 106 and 107 are vcc, 126 and 127 exec. Only
/// those that the text of an instruction names are listed.
enum class RegisterFile : uint8_t { Sgpr, Vgpr, Agpr, General, Predicate, Special };

struct Registers {
  RegisterFile file = RegisterFile::General;
  uint32_t first = 0;
  uint32_t count = 1;
};

/// How the result of an instruction, or the way that a branch takes, varies between the threads of
/// a warp. Set for PTX.
enum class Variance : uint8_t { FollowsInputs, PerThread, Uniform };

/// AMD's counters of operations in flight. A GPU that has fewer of them uses the first named here.
enum class Counter : uint8_t {
  VectorLoad,  ///< vmcnt, loadcnt.
  VectorStore, ///< vscnt, storecnt: from gfx10; VectorLoad before.
  Sample,      ///< samplecnt: from gfx12; VectorLoad before.
  Bvh,         ///< bvhcnt: from gfx12; VectorLoad before.
  Local,       ///< lgkmcnt, dscnt.
  Scalar,      ///< kmcnt: from gfx12; Local before.
  Export,      ///< expcnt.
};
constexpr size_t counterCount = 7;

/// For each Counter, how many operations may still be in flight after an instruction.
struct Waits {
  static constexpr uint8_t any = 0xff;
  std::array<uint8_t, counterCount> limits{any, any, any, any, any, any, any};

  uint8_t &operator[](Counter counter) { return limits[static_cast<size_t>(counter)]; }
  uint8_t operator[](Counter counter) const { return limits[static_cast<size_t>(counter)]; }
};

constexpr uint8_t counterBit(Counter counter) { return 1U << static_cast<unsigned>(counter); }

struct AmdOperands;

struct Instruction {
  uint64_t address = 0;  ///< For PTX, the number of the instruction in its function.
  uint32_t size = 0;     ///< Bytes of Function::code, from address - Function::address. PTX: 0.
  bool valid = true;     ///< False for bytes that are no instruction, shown as data.
  bool padding = false;  ///< Filler after the end of the code: listed, but in no block.
  uint32_t textLine = 0; ///< Where the code is text, the line in that file.

  std::string label; ///< A name that the input gives this place, if it is a branch target.
  std::string guard; ///< Such as "@!%p1".
  std::string mnemonic;
  std::string operands;
  /// If not negative, `operands` from this index on spells the one entry of `targets` as a number,
  /// and a listing may write a label there instead.
  int32_t targetAt = -1;
  std::string comment; ///< For people, such as the symbol that an address stands for.

  Flow flow = Flow::Next;
  bool conditional = false; ///< Control may also go on to the next instruction.
  std::vector<uint64_t> targets;
  std::vector<std::string> callees;

  Unit unit = Unit::Other;
  Space space = Space::None;
  Access access = Access::None;
  std::vector<Registers> reads; ///< Also a destination that is only partly overwritten.
  std::vector<Registers> writes;
  Variance variance = Variance::FollowsInputs;
  uint8_t counters = 0; ///< The counterBit of each counter that this raises until it completes.
  Waits waits;
  uint16_t liveRegisters = 0; ///< For SASS: the general registers in use here, as nvdisasm counts.
  /// See amd_operands.h. Set for valid AMD instructions, if DecodeOptions::operands asks for it.
  std::shared_ptr<const AmdOperands> amd;
  /// For host code that addresses data from its own place: the characters of `operands` that spell
  /// the distance, which changes when the code is laid out anew. Needs DecodeOptions::symbolic.
  uint16_t distanceAt = 0;
  uint16_t distanceSize = 0;
};

} // namespace kloupe::model
