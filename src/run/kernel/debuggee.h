// The seam between compiled code and the debugger. A front end for PTX or machine code lists its
// instructions, registers and variables here, and calls the debugger's hooks as it runs.
// A front end for source needs none of this: the debugger reads FrontEnd::module().
#pragma once

#include "kernel/abi.h"
#include "kernel/debug_pass.h"
#include "model/instruction.h"
#include "model/module.h"

#include <map>
#include <span>

namespace kloupe::engine {

/// Bytes of one work-item's registers, which the debugger sees as a single array.
struct RegisterRange {
  uint32_t offset = 0;
  uint32_t size = 0;
  bool isShared = false; ///< All lanes of a wave see the same bytes.
};

/// Something that instructions name: a register, or a variable in memory.
struct CodeName {
  enum class Kind : uint8_t { Bits, Signed, Unsigned, Float, Predicate };

  std::string name;
  Kind kind = Kind::Bits;
  uint32_t elementSize = 4;
  /// The instructions of its function that can see it.
  uint32_t first = 0;
  uint32_t end = UINT32_MAX;
};

struct Register : CodeName {
  RegisterRange range;
};

struct CodeVariable : CodeName {
  enum class Home : uint8_t {
    Slot,      ///< hook::variable gives its address. Slot 0 is that of the registers.
    Program,   ///< InstructionListener::placeVariable gives its object.
    Parameter, ///< Of the kernel.
  };

  Home home = Home::Slot;
  uint32_t index = 0;
  Space space = Space::Private;
  uint64_t size = 0;
};

struct CodeFunction {
  const model::Function *function = nullptr; ///< For its name and its line table.
  std::vector<model::Instruction> code;
  /// For each instruction, the registers that it writes. The main result comes first.
  std::vector<std::vector<RegisterRange>> results;
  /// For each instruction, the bytes of the float that it computes, or 0 if it only moves bits.
  std::vector<uint8_t> floatSizes;
  std::vector<std::pair<std::string, uint32_t>> labels; ///< With the index of an instruction.
  std::vector<Register> registers;
  std::vector<CodeVariable> variables;
};

struct CodeModule {
  const model::Module *module = nullptr;
  /// The PTX or assembly that Instruction::textLine counts in. A binary has no text.
  std::string textName;
  std::optional<std::string> text;
  std::vector<CodeFunction> functions;
  std::vector<CodeVariable> variables;

  /// DWARF, by the names of its sections without their dots. Where it holds an address, that is
  /// one more than the number of an instruction in this module, or `firstName` plus an index in
  /// `names`. A register's number is its name, as big-endian bytes.
  std::map<std::string, std::string> sections;
  std::vector<std::string> names;
  static constexpr uint64_t firstName = uint64_t{1} << 30;
};

/// The hooks count functions, and instructions, from 0 through all modules in order.
class Debuggee {
public:
  virtual ~Debuggee() = default;

  std::vector<CodeModule> modules;

  // Code whose items are waves keeps registers outside any memory, and reaches them for the
  // debugger. `item` is the wave, and `lane` one of its work-items.

  /// Unless `unset` is empty it is as long as `bytes`, and gets a 1 for each bit with no value.
  virtual void readRegisters(const abi::Context &, uint32_t /*item*/, uint32_t /*lane*/,
                             uint32_t /*offset*/, std::span<uint8_t> /*bytes*/,
                             std::span<uint8_t> /*unset*/) const {}
  virtual void writeRegisters(abi::Context &, uint32_t /*item*/, uint32_t /*lane*/,
                              uint32_t /*offset*/, std::span<const uint8_t> /*bytes*/) const {}
  virtual uint64_t activeLanes(const abi::Context &, uint32_t /*item*/) const { return 1; }
  uint32_t registerBytes = 0;
};

/// A FrontEnd for compiled code is also one of these. The DebugPass that it gets is a SteppingPass.
class Debuggable {
public:
  virtual ~Debuggable() = default;
  virtual const Debuggee &debuggee() const = 0;
};

/// For code that is made of IR. The first argument of each is SteppingPass::self, as an integer.
namespace hook {
/// (function) -> whether the addresses of program-scope variables are wanted.
constexpr const char *enter = "__kloupe_debug_enter";
/// (slot, address), after `enter`.
constexpr const char *variable = "__kloupe_debug_variable";
/// (instruction), before it runs.
constexpr const char *instruction = "__kloupe_debug_instruction";
/// (address of the result, or null).
constexpr const char *leave = "__kloupe_debug_leave";
} // namespace hook

/// The function attribute of a hook whose loops may pause. Its value is the address of a bool.
constexpr const char *pauseFlag = "kloupe.pause-flag";
/// Site::builtin of the Yield at which an item pauses. It goes on before any other runs.
constexpr const char *pauseName = "pause";

class InstructionListener {
public:
  virtual ~InstructionListener() = default;

  /// While the kernel is compiled: this CodeVariable::index is that one of KernelInfo::objects.
  virtual void placeVariable(uint32_t index, uint32_t object) = 0;
  /// For code that is not made of IR, in place of all hooks. Context::stop may be set afterwards.
  virtual void beforeInstruction(uint32_t index) = 0;
};

struct SteppingPass : DebugPass {
  const void *self = nullptr;
  InstructionListener *listener = nullptr;
  const bool *wantsPause = nullptr;
};

} // namespace kloupe::engine
