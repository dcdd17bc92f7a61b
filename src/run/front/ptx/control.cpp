// Branches, calls and returns, and the instructions that have no effect on what a kernel computes.
#include "front/ptx/function_lifter.h"
#include "front/ptx/integers.h"
#include "front/ptx/runtime_calls.h"
#include "support/text.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::Value;

void liftBranch(Lifter &lifter, Instruction &instruction) {
  instruction.accept("uni");
  if (instruction.operands.size() > 1)
    instruction.refuse("bra through a register");
  lifter.builder.CreateBr(lifter.function.blockAt(instruction.statement.targets.at(0)));
}

void liftIndexedBranch(Lifter &lifter, Instruction &instruction) {
  FunctionLifter &function = lifter.function;
  Builder &builder = lifter.builder;
  instruction.accept("uni");
  instruction.expectOperands(2);
  Value *index = lifter.read(instruction.operand(0), b32);
  llvm::SwitchInst *choice = builder.CreateSwitch(index, function.newBlock());
  for (const uint32_t target : function.routine.body.branchTables.at(function.current))
    choice->addCase(builder.getInt32(choice->getNumCases()), function.blockAt(target));
  builder.SetInsertPoint(choice->getDefaultDest());
  reportBadTarget(lifter.build, builder, "brx", index);
  builder.CreateUnreachable();
}

void liftReturn(Lifter &lifter, Instruction &instruction) {
  instruction.accept("uni");
  instruction.expectOperands(0);
  // The engine ends a thread that comes to `unreachable`.
  if (instruction.name == "exit")
    lifter.builder.CreateUnreachable();
  else
    lifter.function.leave();
}

void liftTrap(Lifter &lifter, Instruction &) { reportTrap(lifter); }

/// The operands of one call instruction.
class Call {
public:
  Call(Lifter &owner, const Instruction &instruction) : lifter(owner), function(owner.function) {
    size_t next = 0;
    if (instruction.operand(next).kind == PtxOperand::List)
      results = instruction.operand(next++).parts;
    target = &instruction.operand(next++);
    if (next < instruction.operands.size() && instruction.operand(next).kind == PtxOperand::List)
      arguments = instruction.operand(next++).parts;
    instruction.expectOperands(next, lifter.variableOf(*target) ? next + 1 : next);
  }

  void lift() {
    if (lifter.variableOf(*target))
      return callIndirectly();
    if (const Routine *callee =
            function.kernel.program.findRoutine(function.routine.unit, target->name))
      return callDirectly(*callee);
    llvm::SmallVector<Value *> words = readArguments({});
    Value *result = callRuntime(lifter, target->name, words);
    if (results.size() == 1 && result)
      takeResults(resize(lifter.builder, result, sizesOf(results).front() > 4 ? 64 : 32));
    else if (!results.empty())
      fail("{} does not return this", target->name);
  }

private:
  const PtxVariable &variableOf(const PtxOperand &operand) const {
    const PtxVariable *variable = lifter.variableOf(operand);
    if (!variable ||
        (variable->space != PtxSpace::Register && variable->space != PtxSpace::Parameter))
      fail("the arguments and results of a call must be declared registers or parameters");
    return *variable;
  }

  /// A literal has the type of its parameter, where that is known.
  static PtxType typeOfLiteral(const PtxOperand &operand,
                               std::span<const PtxVariable *const> declared, size_t index) {
    if (index < declared.size() && declared[index]->element.bits() > 0 &&
        declared[index]->bytes <= sizeof(uint64_t))
      return declared[index]->element;
    return operand.constant.kind == formats::nvidia::PtxConstant::Double ? f64 : b32;
  }

  std::vector<uint64_t> sizesOf(std::span<const PtxOperand> operands,
                                std::span<const PtxVariable *const> declared = {}) const {
    std::vector<uint64_t> sizes;
    for (const PtxOperand &operand : operands)
      sizes.push_back(operand.kind == PtxOperand::Constant && operands.data() == arguments.data()
                          ? typeOfLiteral(operand, declared, sizes.size()).bytes()
                          : variableOf(operand).bytes);
    return sizes;
  }

  llvm::SmallVector<Value *> readArguments(std::span<const PtxVariable *const> declared) {
    llvm::SmallVector<Value *> words;
    for (const auto [index, argument] : llvm::enumerate(arguments)) {
      if (argument.kind != PtxOperand::Constant) {
        words.append(function.readWords(variableOf(argument), argument.name));
        continue;
      }
      const PtxType type = typeOfLiteral(argument, declared, index);
      words.push_back(resize(lifter.builder, asBits(lifter.builder, lifter.read(argument, type)),
                             std::max(type.bits(), 32U)));
    }
    return words;
  }

  void takeResults(Value *returned) {
    unsigned next = 0;
    for (const PtxOperand &result : results) {
      const PtxVariable &variable = variableOf(result);
      llvm::SmallVector<Value *, 2> words(wordsOf(returned->getContext(), variable.bytes).size(),
                                          returned);
      if (returned->getType()->isStructTy())
        for (Value *&word : words)
          word = lifter.builder.CreateExtractValue(returned, next++);
      function.writeWords(variable, result.name, words);
    }
  }

  llvm::FunctionType *typeOf(std::span<const PtxVariable *const> declared) const {
    return typeOfCall(lifter.builder.getContext(), sizesOf(results), sizesOf(arguments, declared));
  }

  void callDirectly(const Routine &callee) {
    if (callee.function.kernel)
      fail("{} is a kernel, and cannot be called", target->name);
    llvm::Function *lifted = function.kernel.functionFor(callee);
    if (typeOf(callee.parameters) != lifted->getFunctionType())
      fail("the call does not fit {}, which has {} and {} on line {} of {}", target->name,
           counted(callee.parameters.size(), "parameter"), counted(callee.results.size(), "result"),
           callee.body.line, callee.unit.file);
    takeResults(lifter.builder.CreateCall(lifted, readArguments(callee.parameters)));
  }

  void callIndirectly() {
    llvm::SmallVector<Value *> words{lifter.address(*target, std::nullopt)};
    words.append(readArguments({}));
    takeResults(lifter.builder.CreateCall(function.kernel.dispatcherFor(typeOf({})), words));
  }

  Lifter &lifter;
  FunctionLifter &function;
  std::span<const PtxOperand> results;
  const PtxOperand *target = nullptr;
  std::span<const PtxOperand> arguments;
};

void liftCall(Lifter &lifter, Instruction &instruction) {
  instruction.accept("uni");
  Call(lifter, instruction).lift();
}

void liftStack(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const PtxType type = instruction.takeInteger(32);
  Value *top = lifter.function.kernel.stackTop();
  if (instruction.name == "stackrestore") {
    builder.CreateStore(resize(builder, lifter.read(instruction.operand(0), type), 64), top);
    return;
  }
  Value *address = builder.CreateLoad(builder.getInt64Ty(), top);
  if (instruction.name == "alloca") {
    lifter.function.noteAlloca();
    const uint64_t alignment = instruction.operands.size() > 2 ? instruction.literal(2) : 8;
    address =
        builder.CreateSub(address, resize(builder, lifter.read(instruction.operand(1), type), 64));
    address = builder.CreateAnd(address, -std::max<uint64_t>(alignment, 8));
    builder.CreateStore(address, top);
  }
  lifter.write(instruction.operand(0), resize(builder, address, type.bits()));
}

/// Hints about caches, registers and time. A launch only starts once those before it have ended, so
/// there is nothing for griddepcontrol to wait for either.
void liftHint(Lifter &lifter, Instruction &instruction) {
  instruction.modifiers.clear();
  if (instruction.name == "createpolicy" && !instruction.operands.empty())
    lifter.write(instruction.operands.front(), lifter.builder.getInt64(0));
}

constexpr Opcode rows[] = {
    {"bra", liftBranch},
    {"brx.idx", liftIndexedBranch},
    {"ret exit", liftReturn},
    {"trap", liftTrap},
    {"call", liftCall},
    {"alloca stacksave stackrestore", liftStack},
    {"nop nanosleep pmevent prefetch prefetchu applypriority discard createpolicy setmaxnreg "
     "griddepcontrol",
     liftHint, Opcode::Pure},
};

} // namespace

std::span<const Opcode> controlOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
