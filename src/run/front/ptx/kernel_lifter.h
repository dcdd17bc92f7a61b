// Lifts one kernel and all that it can call, and keeps what their instructions share.
#pragma once

#include "front/ptx/addresses.h"
#include "front/ptx/places.h"
#include "front/ptx/variables.h"
#include "jit/lower/build.h"

#include <set>

namespace kloupe::engine::ptx {

constexpr unsigned globalSpace = 1;
constexpr unsigned sharedSpace = 3;
constexpr unsigned constantSpace = 4;
constexpr unsigned localSpace = 5;

class KernelLifter {
public:
  KernelLifter(Build &state, const LinkedProgram &linked, const ProgramVariables &lasting,
               const Routine &entry);

  Build &build;
  const LinkedProgram &program;
  const ProgramVariables &variables;
  const Routine &kernel;
  Places places;
  /// Barriers that some instruction gives a thread count, or only arrives at, one bit each.
  uint32_t countedBarriers = 0;
  /// Cooperative groups then count on the instructions of a warp to order its accesses.
  bool usesReservedShared = false;

  /// Gives the kernel's body, which takes no arguments.
  llvm::Function &lift(const Signature &signature);
  /// Gives addresses to the local variables of Build::item, and makes its stack.
  void placeLocalObjects();

  /// It is lifted in its turn.
  llvm::Function *functionFor(const Routine &routine);
  /// Takes an address and then the arguments, and calls the function that lies there.
  llvm::Function *dispatcherFor(llvm::FunctionType *type);
  /// The global that stands for a global, constant or shared variable.
  llvm::GlobalVariable *objectFor(Declared declared);
  llvm::GlobalVariable *objectNumber(uint32_t id);
  /// Stands for a pointer to the i64 that `alloca` moves.
  llvm::GlobalVariable *stackTop();
  /// Adds a row to KernelInfo::variables.
  uint32_t describe(Declared declared, Space space, std::string_view name = {});
  /// The same number for the same text, and never 0.
  uint32_t keyOf(std::string_view text);

private:
  void describeObjects(const Signature &signature);
  void surveyMeetings();
  void fillDispatcher(llvm::Function &dispatcher, llvm::FunctionType *type);
  void placeSharedObjects();
  const std::vector<const Routine *> &addressedRoutines();

  std::map<const Routine *, llvm::Function *> functions;
  std::vector<const Routine *> waiting;
  std::map<llvm::FunctionType *, llvm::Function *> dispatchers;
  std::optional<std::vector<const Routine *>> addressed;
  std::map<uint32_t, llvm::GlobalVariable *> globals;
  std::vector<std::pair<uint32_t, const PtxVariable *>> sharedObjects;
  std::optional<uint32_t> dynamicShared;
  llvm::GlobalVariable *stack = nullptr;
  std::map<std::string, uint32_t, std::less<>> keys;
};

/// The address of a variable or buffer in its own space, as an i64.
llvm::Value *addressOf(Builder &builder, llvm::Value *object, unsigned addressBits);

/// A parameter travels between functions in these: one i32, or as many i64 as it needs.
llvm::SmallVector<llvm::Type *, 2> wordsOf(llvm::LLVMContext &context, uint64_t bytes);
llvm::FunctionType *typeOfCall(llvm::LLVMContext &context, llvm::ArrayRef<uint64_t> resultBytes,
                               llvm::ArrayRef<uint64_t> parameterBytes);

} // namespace kloupe::engine::ptx
