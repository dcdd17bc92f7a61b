#include "front/ptx/debug_hooks.h"

#include "front/ptx/debuggee.h"
#include "front/ptx/function_lifter.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::AllocaInst;
using llvm::CallInst;
using llvm::MDNode;
using llvm::Value;

constexpr const char *statementMark = "kloupe.ptx.statement";
constexpr const char *storageMark = "kloupe.ptx.storage";

uint64_t numberIn(const MDNode &mark, unsigned index) {
  return llvm::mdconst::extract<llvm::ConstantInt>(mark.getOperand(index))->getZExtValue();
}

const PtxVariable *variableOf(const MDNode &mark) {
  return std::bit_cast<const PtxVariable *>(numberIn(mark, 0));
}

class FunctionHooks {
public:
  FunctionHooks(llvm::Function &lifted, const PtxDebuggee::Numbers &own,
                const SteppingPass &debugger)
      : function(lifted), numbers(own), pass(debugger) {}

  void add() {
    llvm::BasicBlock &prologue = function.getEntryBlock();
    const std::vector<llvm::Instruction *> original = instructionsOf(function);
    Builder start(&prologue, prologue.begin());
    AllocaInst *registers = createLocalObject(start, std::max(numbers.registerBytes, 1U), 16, 0);
    Builder entry(prologue.getTerminator());
    call(entry, hook::enter, entry.getInt32Ty(), {entry.getInt32(numbers.function)});
    call(entry, hook::variable, entry.getVoidTy(), {entry.getInt32(0), registers});
    for (llvm::Instruction *instruction : original) {
      Builder builder(instruction);
      if (const MDNode *mark = instruction->getMetadata(storageMark)) {
        place(*llvm::cast<AllocaInst>(instruction), *mark, *registers, entry);
      } else if (auto *exit = llvm::dyn_cast<llvm::ReturnInst>(instruction)) {
        call(builder, hook::leave, builder.getVoidTy(),
             {storeResult(builder, exit->getReturnValue())});
      } else if (auto *marked = llvm::dyn_cast<CallInst>(instruction);
                 marked && marked->getCalledOperand()->getName() == statementMark) {
        call(builder, hook::instruction, builder.getVoidTy(),
             {builder.getInt32(numbers.firstInstruction + constantArgument(*marked, 1))});
        marked->eraseFromParent();
      }
    }
  }

private:
  void call(Builder &builder, llvm::StringRef name, llvm::Type *result,
            llvm::ArrayRef<Value *> rest) const {
    llvm::SmallVector<Value *> arguments{builder.getInt64(reinterpret_cast<uintptr_t>(pass.self))};
    llvm::append_range(arguments, rest);
    llvm::SmallVector<llvm::Type *> types;
    for (const Value *argument : arguments)
      types.push_back(argument->getType());
    llvm::FunctionCallee hook = function.getParent()->getOrInsertFunction(
        name, llvm::FunctionType::get(result, types, false));
    if (name != hook::instruction)
      llvm::cast<llvm::Function>(hook.getCallee())->addFnAttr(neverAborts);
    builder.CreateCall(hook, arguments);
  }

  /// Gives the address of its words, side by side; or null if there is no result.
  Value *storeResult(Builder &builder, Value *result) const {
    if (!result)
      return llvm::ConstantPointerNull::get(builder.getPtrTy());
    const llvm::DataLayout &layout = function.getDataLayout();
    llvm::Type *type = result->getType();
    Builder start(&function.getEntryBlock(), function.getEntryBlock().begin());
    AllocaInst *bytes = createLocalObject(start, layout.getTypeAllocSize(type), 16, 0);
    uint64_t offset = 0;
    for (unsigned index = 0; index < (type->isStructTy() ? type->getStructNumElements() : 1);
         ++index) {
      Value *word = type->isStructTy() ? builder.CreateExtractValue(result, index) : result;
      builder.CreateAlignedStore(word, fieldAddress(builder, bytes, offset), llvm::Align(1))
          ->setMetadata(unwatched, MDNode::get(builder.getContext(), {}));
      offset += layout.getTypeStoreSize(word->getType());
    }
    return bytes;
  }

  void place(AllocaInst &slot, const MDNode &mark, AllocaInst &registers, Builder &entry) const {
    const PtxVariable *variable = variableOf(mark);
    if (const auto local = numbers.slots.find(variable); local != numbers.slots.end())
      return call(entry, hook::variable, entry.getVoidTy(), {entry.getInt32(local->second), &slot});
    const auto listed = numbers.registers.find(
        {variable, llvm::cast<llvm::MDString>(mark.getOperand(2))->getString()});
    if (listed == numbers.registers.end())
      return;
    // The store that gives it no value is no write for a user to hear of.
    for (llvm::User *user : slot.users())
      if (auto *store = llvm::dyn_cast<llvm::StoreInst>(user);
          store && store->getParent() == slot.getParent())
        store->setMetadata(unwatched, MDNode::get(slot.getContext(), {}));
    Builder builder(&slot);
    slot.replaceAllUsesWith(fieldAddress(
        builder, &registers, listed->second + numberIn(mark, 1) * variable->element.bytes()));
    slot.eraseFromParent();
  }

  llvm::Function &function;
  const PtxDebuggee::Numbers &numbers;
  const SteppingPass &pass;
};

} // namespace

void markStatement(Builder &builder, const Routine &routine, uint32_t index) {
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  builder.CreateCall(
      module.getOrInsertFunction(statementMark, builder.getVoidTy(), builder.getInt64Ty(),
                                 builder.getInt32Ty()),
      {builder.getInt64(reinterpret_cast<uintptr_t>(&routine)), builder.getInt32(index)});
}

void markStorage(Value &storage, const PtxVariable &variable, std::string_view name,
                 unsigned lane) {
  llvm::LLVMContext &context = storage.getContext();
  const auto number = [&](uint64_t value) {
    return llvm::ConstantAsMetadata::get(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), value));
  };
  MDNode *mark = MDNode::get(context, {number(reinterpret_cast<uintptr_t>(&variable)), number(lane),
                                       llvm::MDString::get(context, name)});
  // One global stands for all names of the dynamic shared memory.
  if (auto *global = llvm::dyn_cast<llvm::GlobalVariable>(&storage))
    global->addMetadata(storageMark, *mark);
  else
    llvm::cast<AllocaInst>(storage).setMetadata(storageMark, mark);
}

void addDebugHooks(llvm::Module &module, const PtxDebuggee &debuggee, const SteppingPass &pass) {
  std::map<llvm::Function *, const Routine *> routines;
  if (llvm::Function *mark = module.getFunction(statementMark))
    for (llvm::User *user : mark->users())
      routines[llvm::cast<CallInst>(user)->getFunction()] =
          std::bit_cast<const Routine *>(constantArgument(*llvm::cast<CallInst>(user), 0));
  for (const auto &[function, routine] : routines)
    FunctionHooks(*function, debuggee.routines.at(routine), pass).add();

  for (uint32_t index = 0; index < debuggee.lastingCount; ++index)
    pass.listener->placeVariable(index, index + 1);
  for (const llvm::GlobalVariable &global : module.globals()) {
    llvm::SmallVector<MDNode *> marks;
    global.getMetadata(storageMark, marks);
    for (const MDNode *mark : marks)
      if (const auto listed = debuggee.variables.find(variableOf(*mark));
          listed != debuggee.variables.end())
        pass.listener->placeVariable(listed->second, tagOf(global, tag::object).value_or(0));
  }
}

} // namespace kloupe::engine::ptx
