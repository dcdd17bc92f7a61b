#include "front/ptx/function_lifter.h"

#include "formats/nvidia/ptx_opcodes.h"
#include "front/ptx/counting.h"
#include "front/ptx/debug_hooks.h"
#include "front/ptx/integers.h"
#include "kernel/limits.h"

namespace kloupe::engine::ptx {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Value;
using model::Flow;

namespace {

llvm::Type *typeOfRegister(Builder &builder, PtxType type) {
  if (type.bits() == 0)
    fail("a register has no type that the engine knows");
  return type == f32   ? builder.getFloatTy()
         : type == f64 ? builder.getDoubleTy()
                       : builder.getIntNTy(type.bits());
}

} // namespace

AllocaInst *createLocalObject(Builder &builder, uint64_t size, uint64_t alignment,
                              uint32_t variable) {
  if (size > limits::privateBytes)
    fail("{} bytes of local memory are past the limit of {} MiB", size, limits::privateBytes >> 20);
  AllocaInst *slot = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), size));
  slot->setAlignment(llvm::Align(llvm::PowerOf2Ceil(std::min<uint64_t>(alignment, 1024))));
  setTag(*slot, tag::variable, variable);
  createMarker(builder, Marker::Declare, builder.getVoidTy(),
               {slot, builder.getInt64(size), builder.getTrue()});
  return slot;
}

FunctionLifter::FunctionLifter(KernelLifter &owner, const Routine &source, llvm::Function &target)
    : kernel(owner), routine(source), function(target), builder(target.getContext()),
      names(*source.unit.detail, source.body), prologue(target.getContext()) {}

void FunctionLifter::atLine(uint32_t line, llvm::function_ref<void()> work) const {
  try {
    work();
  } catch (const Unsupported &error) {
    throw Unsupported(fmt::format("{}:{}: {}", routine.unit.file, line, error.what()));
  } catch (const Error &error) {
    failAt(routine.unit, line, error.what());
  }
}

void FunctionLifter::parseReachable() {
  const std::vector<PtxStatement> &statements = routine.body.statements;
  instructions.resize(statements.size());
  for (std::vector<uint32_t> pending{0}; !pending.empty();) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (index == statements.size() || instructions[index])
      continue;
    const PtxStatement &next = statements[index];
    atLine(next.line, [&] { instructions[index] = std::make_unique<Instruction>(next); });
    noteAddressesTaken(*instructions[index]);
    for (const uint32_t target : next.targets) {
      blocks[target] = nullptr;
      pending.push_back(target);
    }
    if (!next.guard.empty() || next.flow == Flow::Next || next.flow == Flow::Call)
      pending.push_back(index + 1);
  }
  for (auto &[index, block] : blocks)
    block = newBlock();
}

void FunctionLifter::noteAddressesTaken(const Instruction &instruction) {
  const bool isParameterAccess = (instruction.name == "ld" || instruction.name == "st") &&
                                 llvm::any_of(instruction.modifiers, [](std::string_view word) {
                                   return word.starts_with("param");
                                 });
  for (const PtxOperand &operand : instruction.operands) {
    const PtxOperand &named = operand.kind == PtxOperand::Address ? operand.parts.front() : operand;
    const bool isDirect =
        isParameterAccess && named.parts.empty() && operand.kind == PtxOperand::Address;
    if (named.kind != PtxOperand::Name || isDirect)
      continue;
    if (const PtxVariable *variable = names.find(named.name, instruction.statement.scope);
        variable && variable->space == PtxSpace::Parameter)
      addressed.insert(variable);
  }
}

void FunctionLifter::lift() {
  prologue.SetInsertPoint(newBlock());
  builder.SetInsertPoint(newBlock());
  prologue.SetInsertPoint(prologue.CreateBr(builder.GetInsertBlock()));
  parseReachable();
  builder.SetCurrentDebugLocation(kernel.build.locationOf(kernel.places.ofStatement(routine, 0)));
  atLine(routine.body.line, [&] { receiveArguments(); });

  for (current = 0; current < instructions.size(); ++current) {
    if (!instructions[current])
      continue;
    llvm::DILocation *location =
        kernel.build.locationOf(kernel.places.ofStatement(routine, current));
    if (const auto target = blocks.find(current); target != blocks.end()) {
      // A loop is known by the place of the jump into it.
      if (!builder.GetInsertBlock()->getTerminator())
        builder.CreateBr(target->second)->setDebugLoc(location);
      target->second->moveAfter(builder.GetInsertBlock());
      builder.SetInsertPoint(target->second);
    }
    builder.SetCurrentDebugLocation(location);
    if (kernel.build.variant.debug)
      markStatement(builder, routine, current);
    atLine(statement().line, [&] { liftInstruction(*instructions[current]); });
  }
  current = instructions.size() - 1;
  if (!builder.GetInsertBlock()->getTerminator())
    atLine(statement().line, [&] { leave(); });
  for (llvm::ReturnInst *exit : returns)
    if (stackAtEntry)
      Builder(exit).CreateStore(stackAtEntry, kernel.stackTop());
}

void FunctionLifter::liftInstruction(Instruction &instruction) {
  BasicBlock &first = *builder.GetInsertBlock();
  if (kernel.build.variant.profile)
    markInstruction(builder, instruction);
  const Opcode *opcode = findOpcode(instruction);
  if (!opcode && !formats::nvidia::findPtxOpcode(instruction.name))
    instruction.refuse(
        fmt::format("{}, which is no instruction that it knows", instruction.mnemonic));
  if (!opcode)
    instruction.refuse();

  Lifter lifter(*this);
  const PtxStatement &source = instruction.statement;
  Value *condition = nullptr;
  if (!source.guard.empty())
    condition = lifter.read({.negated = source.guardNegated, .name = source.guard}, pred);
  BasicBlock *after = nullptr;
  // A debugger would take the store of an old value for a write.
  if (condition && (opcode->effect != Opcode::Pure || kernel.build.variant.debug)) {
    BasicBlock *guarded = newBlock();
    after = newBlock();
    builder.CreateCondBr(condition, guarded, after);
    builder.SetInsertPoint(guarded);
  }
  guard = after ? nullptr : condition;
  opcode->lift(lifter, instruction);
  guard = nullptr;
  instruction.finish();
  if (kernel.build.variant.profile)
    markJump(first, instruction);

  if (source.flow == Flow::Stop && !builder.GetInsertBlock()->getTerminator())
    builder.CreateUnreachable();
  if (!after)
    return;
  if (!builder.GetInsertBlock()->getTerminator())
    builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

BasicBlock *FunctionLifter::newBlock() {
  return BasicBlock::Create(function.getContext(), "", &function);
}
BasicBlock *FunctionLifter::blockAt(uint32_t index) { return blocks.at(index); }

void FunctionLifter::receiveArguments() {
  const llvm::SmallVector<Value *> arguments(llvm::make_pointer_range(function.args()));
  llvm::ArrayRef<Value *> rest = arguments;
  for (const auto [index, parameter] : llvm::enumerate(routine.parameters)) {
    if (routine.function.kernel) {
      receiveKernelArgument(*parameter, index);
      continue;
    }
    const size_t count = wordsOf(function.getContext(), parameter->bytes).size();
    writeWords(*parameter, parameter->name, rest.take_front(count));
    rest = rest.drop_front(count);
  }
}

void FunctionLifter::receiveKernelArgument(const PtxVariable &parameter, uint32_t index) {
  const uint32_t id = kernel.build.info.firstArgument + index;
  const llvm::SmallVector<llvm::Type *, 2> types = wordsOf(function.getContext(), parameter.bytes);
  if (kernel.build.info.objects[id].space != Space::Private) {
    Value *address = addressOf(builder, kernel.objectNumber(id), kernel.program.addressBits);
    return writeWords(parameter, parameter.name, builder.CreateTrunc(address, types.front()));
  }
  // A null argument has no bytes but those of its slot.
  const bool mayBeNull = parameter.bytes * 8 == kernel.program.addressBits;
  if (parameter.bytes > valueSlotSize || (addressed.contains(&parameter) && !mayBeNull)) {
    addressed.insert(&parameter);
    pointers[&parameter] = kernel.objectNumber(id);
    return;
  }
  Lifter lifter(*this);
  Value *values =
      lifter.contextField(builder.getPtrTy(hostAddressSpace), offsetof(abi::Context, values));
  llvm::SmallVector<Value *, 2> words;
  for (llvm::Type *type : types)
    words.push_back(
        loadFixed(builder, type, values, index * valueSlotSize + words.size() * sizeof(uint64_t)));
  writeWords(parameter, parameter.name, words);
}

void FunctionLifter::leave() {
  llvm::SmallVector<Value *> words;
  for (const PtxVariable *result :
       routine.function.kernel ? decltype(routine.results){} : routine.results)
    words.append(readWords(*result, result->name));
  returns.push_back(words.size() > 1 ? builder.CreateAggregateRet(words.data(), words.size())
                                     : builder.CreateRet(words.empty() ? nullptr : words.front()));
}

void FunctionLifter::noteAlloca() {
  if (!stackAtEntry)
    stackAtEntry = prologue.CreateLoad(prologue.getInt64Ty(), kernel.stackTop());
}

AllocaInst *FunctionLifter::newSlot(llvm::Type *type, const PtxVariable &variable,
                                    std::string_view name) {
  AllocaInst *slot = prologue.CreateAlloca(type, nullptr, name);
  Value *initial = llvm::Constant::getNullValue(type);
  if (kernel.build.variant.uninitialized)
    initial = createMarker(
        prologue, Marker::Unset, type,
        prologue.getInt32(kernel.describe({&routine.unit, &variable}, Space::Private, name)));
  prologue.CreateStore(initial, slot);
  return slot;
}

AllocaInst *FunctionLifter::slotOf(const PtxVariable &variable, std::string_view name,
                                   unsigned lane) {
  AllocaInst *&slot = registers[{&variable, name, lane}];
  if (!slot)
    slot = newSlot(typeOfRegister(builder, variable.element), variable,
                   variable.lanes == 1 ? std::string(name)
                                       : fmt::format("{}.{}", name, "xyzw4567"[lane]));
  if (kernel.build.variant.debug)
    markStorage(*slot, variable, name, lane);
  return slot;
}

AllocaInst *FunctionLifter::carrySlot() {
  if (!carry) {
    carry = prologue.CreateAlloca(prologue.getInt1Ty());
    prologue.CreateStore(prologue.getFalse(), carry);
  }
  return carry;
}

void FunctionLifter::assign(AllocaInst *slot, Value *value) {
  value = builder.CreateBitCast(value, slot->getAllocatedType());
  if (guard)
    value = builder.CreateSelect(guard, value, builder.CreateLoad(value->getType(), slot));
  builder.CreateStore(value, slot);
}

bool FunctionLifter::isInWords(const PtxVariable &variable) const {
  return variable.space == PtxSpace::Parameter && !addressed.contains(&variable);
}

llvm::ArrayRef<AllocaInst *> FunctionLifter::wordSlotsOf(const PtxVariable &parameter) {
  llvm::SmallVector<AllocaInst *, 2> &slots = wordSlots[&parameter];
  if (slots.empty())
    for (llvm::Type *type : wordsOf(function.getContext(), parameter.bytes))
      slots.push_back(newSlot(type, parameter, parameter.name));
  return slots;
}

Value *FunctionLifter::pointerTo(const PtxVariable &variable) {
  if (variable.space != PtxSpace::Local && variable.space != PtxSpace::Parameter) {
    Value *global = kernel.objectFor({&routine.unit, &variable});
    if (kernel.build.variant.debug)
      markStorage(*global, variable);
    return global;
  }
  Value *&pointer = pointers[&variable];
  if (!pointer) {
    const bool isParameter = variable.space == PtxSpace::Parameter;
    const uint64_t size = isParameter ? llvm::alignTo(std::max<uint64_t>(variable.bytes, 1),
                                                      variable.bytes <= 4 ? 4 : 8)
                                      : variable.bytes;
    pointer = createLocalObject(prologue, size, variable.alignment,
                                kernel.describe({&routine.unit, &variable}, Space::Private));
    pointer->setName(variable.name);
    if (routine.function.kernel && llvm::is_contained(routine.parameters, &variable))
      setTag(*llvm::cast<AllocaInst>(pointer), tag::address, parameterPlan.take(size));
    if (kernel.build.variant.debug)
      markStorage(*pointer, variable);
  }
  return pointer;
}

llvm::SmallVector<Value *, 2> FunctionLifter::readWords(const PtxVariable &variable,
                                                        std::string_view name) {
  const llvm::SmallVector<llvm::Type *, 2> types = wordsOf(function.getContext(), variable.bytes);
  llvm::SmallVector<Value *, 2> words;
  if (variable.space == PtxSpace::Register) {
    for (unsigned lane = 0; lane < variable.lanes; ++lane) {
      AllocaInst *slot = slotOf(variable, name, lane);
      words.push_back(builder.CreateLoad(slot->getAllocatedType(), slot));
    }
    Value *whole = concatenate(builder, words);
    words.clear();
    for (const llvm::Type *type : types)
      words.push_back(partOf(builder, whole, type->getIntegerBitWidth(), words.size()));
    return words;
  }
  for (llvm::Type *type : types)
    words.push_back(builder.CreateAlignedLoad(
        type,
        isInWords(variable)
            ? wordSlotsOf(variable)[words.size()]
            : fieldAddress(builder, pointerTo(variable), words.size() * sizeof(uint64_t)),
        llvm::Align(4)));
  return words;
}

void FunctionLifter::writeWords(const PtxVariable &variable, std::string_view name,
                                llvm::ArrayRef<Value *> words) {
  if (variable.space == PtxSpace::Register) {
    Value *whole = concatenate(builder, words);
    for (unsigned lane = 0; lane < variable.lanes; ++lane) {
      AllocaInst *slot = slotOf(variable, name, lane);
      assign(slot, partOf(builder, whole, variable.element.bits(), lane));
    }
    return;
  }
  for (const auto [index, word] : llvm::enumerate(words))
    builder.CreateAlignedStore(
        word,
        isInWords(variable) ? wordSlotsOf(variable)[index]
                            : fieldAddress(builder, pointerTo(variable), index * sizeof(uint64_t)),
        llvm::Align(4));
}

} // namespace kloupe::engine::ptx
