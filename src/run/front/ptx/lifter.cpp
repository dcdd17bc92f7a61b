#include "front/ptx/lifter.h"

#include "formats/nvidia/ptx_initializer.h"
#include "front/ptx/function_lifter.h"
#include "front/ptx/integers.h"
#include "front/ptx/special_registers.h"

namespace kloupe::engine::ptx {

using llvm::Value;

namespace {

constexpr std::string_view laneNames[] = {"x", "y", "z", "w"};

llvm::AllocaInst *slotOf(FunctionLifter &function, const PtxVariable &variable,
                         const PtxOperand &operand) {
  if (!variable.dimensions.empty() || !operand.parts.empty())
    fail("the register {} cannot be an array", operand.name);
  if (operand.suffix.empty() && variable.lanes > 1)
    fail("the vector {} needs .x or the like here", operand.name);
  if (operand.suffix.empty())
    return function.slotOf(variable, operand.name, 0);
  const size_t position = std::string_view("xyzwrgba").find(operand.suffix);
  if (operand.suffix.size() != 1 || position == std::string_view::npos || variable.lanes == 1 ||
      position % 4 >= variable.lanes)
    fail("the register {} has no .{}", operand.name, operand.suffix);
  return function.slotOf(variable, operand.name, position % 4);
}

/// What a name stands for, as an integer of its own width, without its sign or offset.
Value *valueOfName(Lifter &lifter, const PtxOperand &operand) {
  FunctionLifter &function = lifter.function;
  Builder &builder = lifter.builder;
  const PtxVariable *variable = lifter.variableOf(operand);
  if (!variable) {
    if (const Routine *routine =
            function.kernel.program.findRoutine(function.routine.unit, operand.name))
      return builder.getInt64(routine->address);
    if (Value *special = readSpecialRegister(lifter, operand))
      return special;
    fail("{} is not declared{}", operand.name,
         operand.name.starts_with('%') ? "" : ", or no module defines it");
  }
  if (variable->space == PtxSpace::Register) {
    llvm::AllocaInst *slot = slotOf(function, *variable, operand);
    return builder.CreateLoad(slot->getAllocatedType(), slot);
  }
  Value *address = addressOf(builder, function.pointerTo(*variable), lifter.addressBits());
  if (operand.parts.empty())
    return address;
  Value *index = resize(builder, lifter.read(operand.parts.front(), s32), 64, true);
  // ptxas counts in scalars, even in an array of vectors.
  return builder.CreateAdd(address,
                           builder.CreateMul(index, builder.getInt64(variable->element.bytes())));
}

Value *withOffset(Builder &builder, Value *value, const PtxOperand &operand) {
  if (operand.constant.bits == 0)
    return value;
  value = asBits(builder, value);
  return builder.CreateAdd(value, constantLike(value, static_cast<int64_t>(operand.constant.bits)));
}

} // namespace

Lifter::Lifter(FunctionLifter &owner)
    : function(owner), build(owner.kernel.build), builder(owner.builder) {}

unsigned Lifter::architecture() const { return function.routine.unit.architecture; }
unsigned Lifter::addressBits() const { return function.kernel.program.addressBits; }

llvm::Type *Lifter::typeOf(PtxType type) const {
  return type == f32   ? builder.getFloatTy()
         : type == f64 ? builder.getDoubleTy()
                       : builder.getIntNTy(type.bits());
}

const PtxVariable *Lifter::variableOf(const PtxOperand &operand) const {
  return operand.kind == PtxOperand::Name
             ? function.names.find(operand.name, function.statement().scope)
             : nullptr;
}

Value *Lifter::read(const PtxOperand &operand, PtxType type) {
  if (operand.kind == PtxOperand::Vector && operand.parts.size() == 1)
    return read(operand.parts.front(), type);
  if (operand.kind == PtxOperand::Constant) {
    // ptxas does not convert a float to untyped bits, or to a double.
    const bool isRaw = operand.constant.isFloat() && (type == b32 || type == b64 || type == f64);
    const uint64_t bits = type == pred ? operand.constant.bits != 0
                          : isRaw      ? operand.constant.bits
                                       : formats::nvidia::bitsAs(operand.constant, type);
    return builder.CreateBitCast(resize(builder, builder.getInt64(bits), type.bits(), true),
                                 typeOf(type));
  }
  if (operand.kind != PtxOperand::Name)
    fail("a register or a number is expected, not {}", operand.kind == PtxOperand::Sink ? "'_'"
                                                       : operand.kind == PtxOperand::Address
                                                           ? "an address"
                                                           : "a list");

  Value *value = withOffset(builder, valueOfName(*this, operand), operand);
  const PtxVariable *variable = variableOf(operand);
  const bool isRegister = variable && variable->space == PtxSpace::Register;
  if (isRegister && (widthOf(value) < type.bits() || (widthOf(value) == 1) != (type == pred)))
    fail("the register {} is {}, which does not fit here", operand.name, variable->type);
  if (widthOf(value) != type.bits())
    value = resize(builder, asBits(builder, value), type.bits());
  value = builder.CreateBitCast(value, typeOf(type));
  if (operand.negated && type != pred)
    fail("{} cannot be negated here", operand.name);
  return operand.negated ? builder.CreateNot(value) : value;
}

void Lifter::write(const PtxOperand &operand, Value *value, bool isSigned) {
  if (operand.kind == PtxOperand::Sink)
    return;
  if (operand.kind == PtxOperand::Vector && operand.parts.size() == 1)
    return write(operand.parts.front(), value, isSigned);
  const PtxVariable *variable = variableOf(operand);
  if (!variable && operand.kind == PtxOperand::Name)
    fail("the register {} is not declared", operand.name);
  if (!variable || variable->space != PtxSpace::Register || operand.negated ||
      operand.constant.bits != 0)
    fail("the result must go to a register");
  const unsigned bits = variable->element.bits();
  if (bits < widthOf(value) || (bits == 1) != (widthOf(value) == 1))
    fail("the register {} is {}, which does not fit here", operand.name, variable->type);
  if (bits != widthOf(value))
    value = resize(builder, asBits(builder, value), bits, isSigned);
  function.assign(slotOf(function, *variable, operand), value);
}

void Lifter::writePair(const PtxOperand &operand, Value *first, Value *second) {
  if (operand.kind != PtxOperand::Pair)
    return write(operand, first);
  write(operand.parts[0], first);
  write(operand.parts[1], second);
}

std::vector<PtxOperand> Lifter::elements(const PtxOperand &operand, size_t count) {
  std::vector<PtxOperand> all{operand};
  const PtxVariable *variable = variableOf(operand);
  if (operand.kind == PtxOperand::Vector) {
    all = operand.parts;
  } else if (variable && variable->space == PtxSpace::Register && variable->lanes > 1 &&
             operand.suffix.empty()) {
    all.resize(std::min<size_t>(variable->lanes, std::size(laneNames)), operand);
    for (size_t lane = 0; lane < all.size(); ++lane)
      all[lane].suffix = laneNames[lane];
  } else if (!variable && count == 4 && operand.name.starts_with('%') && operand.suffix.empty()) {
    all.resize(count, operand); // Such as %tid.
    for (size_t lane = 0; lane < count; ++lane)
      all[lane].suffix = laneNames[lane];
  }
  if (all.size() != count)
    fail("a vector of {} is expected, not of {}", count, all.size());
  return all;
}

Value *Lifter::toGeneric(Value *address, std::optional<PtxSpace> space) {
  if (space != PtxSpace::Shared)
    return resize(builder, addressBits() == 32 ? resize(builder, address, 32) : address, 64);
  return builder.CreateAdd(resize(builder, resize(builder, address, 32), 64),
                           builder.getInt64(sharedBase(addressBits())));
}

Value *Lifter::address(const PtxOperand &operand, std::optional<PtxSpace> space) {
  const PtxOperand &base = operand.kind == PtxOperand::Address ? operand.parts.front() : operand;
  if (base.kind == PtxOperand::Constant && !base.constant.isFloat())
    return toGeneric(builder.getInt64(base.constant.bits), space);
  if (base.kind != PtxOperand::Name || base.negated)
    fail("an address is expected");
  const PtxVariable *variable = variableOf(base);
  if (variable && variable->space != PtxSpace::Register) {
    // A function may take its own parameter as local memory.
    const bool isSpilled = variable->space == PtxSpace::Parameter && space == PtxSpace::Local;
    if (space && space != variable->space && variable->space != PtxSpace::Other && !isSpilled)
      fail("{} is not in this instruction's state space", base.name);
    space = variable->space;
  }
  return toGeneric(withOffset(builder, asBits(builder, valueOfName(*this, base)), base), space);
}

Value *Lifter::pointer(const PtxOperand &operand, std::optional<PtxSpace> space) {
  const unsigned addressSpace = !space                        ? 0
                                : space == PtxSpace::Global   ? globalSpace
                                : space == PtxSpace::Shared   ? sharedSpace
                                : space == PtxSpace::Constant ? constantSpace
                                                              : localSpace;
  return builder.Insert(
      new llvm::IntToPtrInst(address(operand, space), builder.getPtrTy(addressSpace)));
}

Value *Lifter::carry() { return builder.CreateLoad(builder.getInt1Ty(), function.carrySlot()); }
void Lifter::setCarry(Value *flag) { function.assign(function.carrySlot(), flag); }

Value *Lifter::contextField(llvm::Type *type, uint64_t offset) {
  return loadFixed(builder, type,
                   createMarker(builder, Marker::Context, builder.getPtrTy(hostAddressSpace), {}),
                   offset);
}

Value *Lifter::threadIndex() {
  return createMarker(builder, Marker::Item, builder.getInt32Ty(), {});
}

Value *Lifter::service(Site site, llvm::Type *result, llvm::ArrayRef<Value *> operands) {
  return build.createService(builder, std::move(site), result, operands);
}

uint32_t Lifter::keyOf(std::string_view text) { return function.kernel.keyOf(text); }

} // namespace kloupe::engine::ptx
