// What the code that lifts one kind of instruction works with: operands as IR values, and a builder
// that stands where the instruction goes, under its guard and with its source location.
#pragma once

#include "front/ptx/instruction.h"
#include "jit/lower/build.h"

#include <span>

namespace kloupe::engine::ptx {

class FunctionLifter;

constexpr unsigned warpSize = 32;

class Lifter {
public:
  explicit Lifter(FunctionLifter &owner);

  FunctionLifter &function;
  Build &build;
  Builder &builder;

  /// i1 for .pred, float for .f32, double for .f64, and otherwise an integer of the type's bits.
  llvm::Type *typeOf(PtxType type) const;
  /// A register, special register, literal, or a variable's address in its own space. A register
  /// that is wider than the type is cut.
  llvm::Value *read(const PtxOperand &operand, PtxType type);
  /// The value may be of any scalar type. If the register is wider, it is extended. `_` takes
  /// anything.
  void write(const PtxOperand &operand, llvm::Value *value, bool isSigned = false);
  /// Writes `d|p`, or only `first` if the operand is no pair.
  void writePair(const PtxOperand &operand, llvm::Value *first, llvm::Value *second);
  /// The members of `{a, b}` or of a vector register; or the operand itself, if `count` is 1.
  /// Fails unless there are `count`.
  std::vector<PtxOperand> elements(const PtxOperand &operand, size_t count);
  /// The declaration that a name refers to, or null.
  const PtxVariable *variableOf(const PtxOperand &operand) const;

  /// The generic address, as an i64, of `[a+4]` in `space`. Of `[a, {x, y}]` it takes the `a`, and
  /// it takes a bare `a` too. With no space, the operand holds a generic address.
  llvm::Value *address(const PtxOperand &operand, std::optional<PtxSpace> space);
  /// The same as a pointer, through which loads, stores and atomics are checked.
  llvm::Value *pointer(const PtxOperand &operand, std::optional<PtxSpace> space);

  /// An address in `space`, of any width, as a generic one of 64 bits.
  llvm::Value *toGeneric(llvm::Value *address, std::optional<PtxSpace> space);

  llvm::Value *carry();
  void setCarry(llvm::Value *flag);
  /// Loads the field of abi::Context at `offset`.
  llvm::Value *contextField(llvm::Type *type, uint64_t offset);
  /// The thread's linear id in its block, as an i32.
  llvm::Value *threadIndex();
  llvm::Value *service(Site site, llvm::Type *result, llvm::ArrayRef<llvm::Value *> operands);
  /// For Site::key: the same number for the same text.
  uint32_t keyOf(std::string_view text);

  unsigned addressBits() const;
  /// The module's target: 90 for sm_90a.
  unsigned architecture() const;
};

/// A row of the table of instructions.
struct Opcode {
  enum Effect : uint8_t {
    Pure, ///< It only writes registers, so a guard needs no branch.
    Other,
  };

  /// With spaces between them. "fence.proxy" is chosen before "fence", and takes that modifier.
  std::string_view names;
  void (*lift)(Lifter &, Instruction &);
  Effect effect = Other;
};

// Each file of instructions gives its rows, and opcodes.cpp lists the files.
std::span<const Opcode> integerOpcodes();
std::span<const Opcode> bitOpcodes();
std::span<const Opcode> videoOpcodes();
std::span<const Opcode> floatOpcodes();
std::span<const Opcode> comparisonOpcodes();
std::span<const Opcode> conversionOpcodes();
std::span<const Opcode> memoryOpcodes();
std::span<const Opcode> atomicOpcodes();
std::span<const Opcode> controlOpcodes();
std::span<const Opcode> barrierOpcodes();
std::span<const Opcode> warpOpcodes();

/// A bit for each barrier that this `bar` or `barrier` may give a thread count.
uint32_t barriersCountedBy(const PtxStatement &statement);

/// Takes the modifier that is part of the row's name. Null if the instruction has no row.
const Opcode *findOpcode(Instruction &instruction);

} // namespace kloupe::engine::ptx
