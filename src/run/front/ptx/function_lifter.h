// Lifts one PTX function: its blocks and guards, and the storage of its registers and variables.
#pragma once

#include "front/ptx/addresses.h"
#include "front/ptx/kernel_lifter.h"
#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

class FunctionLifter {
public:
  FunctionLifter(KernelLifter &owner, const Routine &source, llvm::Function &target);

  KernelLifter &kernel;
  const Routine &routine;
  llvm::Function &function;
  Builder builder;
  const formats::nvidia::PtxNames names;
  uint32_t current = 0; ///< The index of the statement that is being lifted.
  /// Of an Opcode::Pure instruction, whose writes keep the old value where it is false.
  llvm::Value *guard = nullptr;

  void lift();

  const PtxStatement &statement() const { return routine.body.statements[current]; }
  llvm::BasicBlock *blockAt(uint32_t index);
  llvm::BasicBlock *newBlock();
  /// Returns the results as they are now.
  void leave();
  /// Notes that the function moves the stack, which leave() moves back.
  void noteAlloca();

  /// `name` is the whole of a numbered register's, and `lane` chooses in a vector register.
  llvm::AllocaInst *slotOf(const PtxVariable &variable, std::string_view name, unsigned lane);
  llvm::AllocaInst *carrySlot();
  /// Stores under `guard`.
  void assign(llvm::AllocaInst *slot, llvm::Value *value);
  /// Whether it is a parameter whose address is never taken. It then lives in registers.
  bool isInWords(const PtxVariable &variable) const;
  llvm::ArrayRef<llvm::AllocaInst *> wordSlotsOf(const PtxVariable &parameter);
  /// For any other variable that is no register.
  llvm::Value *pointerTo(const PtxVariable &variable);
  /// A register or parameter, as a call passes it.
  llvm::SmallVector<llvm::Value *, 2> readWords(const PtxVariable &variable, std::string_view name);
  void writeWords(const PtxVariable &variable, std::string_view name,
                  llvm::ArrayRef<llvm::Value *> words);

private:
  void parseReachable();
  void noteAddressesTaken(const Instruction &instruction);
  void receiveArguments();
  void receiveKernelArgument(const PtxVariable &parameter, uint32_t index);
  void liftInstruction(Instruction &instruction);
  llvm::AllocaInst *newSlot(llvm::Type *type, const PtxVariable &variable, std::string_view name);
  /// Puts the file and line in front of any error that `work` throws.
  void atLine(uint32_t line, llvm::function_ref<void()> work) const;

  Builder prologue;
  std::vector<std::unique_ptr<Instruction>> instructions; ///< Null where control cannot come.
  std::map<uint32_t, llvm::BasicBlock *> blocks;
  std::set<const PtxVariable *> addressed;
  std::map<std::tuple<const PtxVariable *, std::string_view, unsigned>, llvm::AllocaInst *>
      registers;
  std::map<const PtxVariable *, llvm::SmallVector<llvm::AllocaInst *, 2>> wordSlots;
  std::map<const PtxVariable *, llvm::Value *> pointers;
  llvm::AllocaInst *carry = nullptr;
  llvm::Value *stackAtEntry = nullptr;
  std::vector<llvm::ReturnInst *> returns;
  WindowPlan parameterPlan{parameterCopies};
};

/// A thread's own bytes, none of which has a value yet.
llvm::AllocaInst *createLocalObject(Builder &builder, uint64_t size, uint64_t alignment,
                                    uint32_t variable);

} // namespace kloupe::engine::ptx
