// The module is unoptimized, so each variable has a place in memory and each instruction the line
// that it came from. Handing a variable's address to a hook keeps it there through optimization.
#include "debug/hooks.h"

#include "debug/type_reader.h"
#include "engine/debug_target.h"
#include "support/text.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::debug {
namespace {

using Builder = llvm::IRBuilder<>;

Space spaceOf(const llvm::GlobalVariable &global) {
  unsigned space = global.getAddressSpace();
  return space == 3 ? Space::Local : space == 4 ? Space::Constant : Space::Global;
}

/// Code that Clang adds around the user's, whose lines would make stepping jump about.
bool isHousekeeping(const llvm::Instruction &instruction) {
  if (const auto *branch = llvm::dyn_cast<llvm::BranchInst>(&instruction))
    return branch->isUnconditional() || branch->getCondition()->getName().starts_with("cleanup");
  if (const auto *choice = llvm::dyn_cast<llvm::SwitchInst>(&instruction))
    return choice->getCondition()->getName().starts_with("cleanup");
  const llvm::Value *address = llvm::getLoadStorePointerOperand(&instruction);
  return instruction.isLifetimeStartOrEnd() ||
         (address && address->getName().starts_with("cleanup.dest"));
}

/// Whether an instruction makes a new floating-point value, rather than moving one.
bool computes(const llvm::Instruction &instruction) {
  if (!instruction.getType()->isFPOrFPVectorTy())
    return false;
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return call->getCalledFunction() && call->getCalledFunction()->isDeclaration() &&
           llvm::none_of(call->args(), [](auto &use) { return use->getType()->isPointerTy(); });
  return llvm::isa<llvm::BinaryOperator, llvm::FPTruncInst>(instruction);
}

/// The name of a builtin or variable that only has a meaning inside a launch, if this uses one.
std::string tieOf(const llvm::Instruction &instruction) {
  for (const llvm::Value *operand : instruction.operand_values()) {
    const auto *global = llvm::dyn_cast<llvm::GlobalObject>(
        operand->getType()->isPointerTy() ? llvm::getUnderlyingObject(operand) : operand);
    if (!global)
      continue;
    std::string name = llvm::demangle(global->getName());
    name.resize(std::min(name.find('('), name.size()));
    if (const auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(global);
        variable && !variable->isConstant())
      return name;
    if (global->isDeclaration() && (name.starts_with("get_") || name.ends_with("barrier") ||
                                    name.find("_group_") != name.npos))
      return name;
  }
  return {};
}

class Inserter {
public:
  Inserter(llvm::Module &target, const HookOptions &chosen, Symbols &result)
      : module(target), options(chosen), symbols(result), types(result.types) {}

  void run() {
    std::vector<llvm::Function *> bodies;
    for (llvm::Function &function : module) {
      // A kernel's own function only calls the one that has its body.
      if (!function.isDeclaration() && function.getSubprogram() &&
          !function.hasKernelCallingConv()) {
        functionIds[&function] = bodies.size();
        bodies.push_back(&function);
      }
    }
    readGlobals();
    for (llvm::Function *body : bodies)
      instrument(*body);
  }

private:
  struct Stored {
    const llvm::DIVariable *variable;
    llvm::Value *address; ///< Null if it has no storage.
    Space space = Space::Private;
    std::optional<uint64_t> constant;
  };

  uint32_t fileId(const llvm::DIFile *file) {
    llvm::SmallString<256> path(file->getFilename());
    llvm::sys::path::make_absolute(file->getDirectory(), path);
    llvm::sys::fs::make_absolute(path);
    llvm::sys::path::remove_dots(path, true);
    auto [entry, added] = fileIds.try_emplace(path.str().str(), symbols.files.size());
    if (added) {
      llvm::StringRef name = llvm::sys::path::remove_leading_dotslash(file->getFilename());
      SourceFile &source = symbols.files.emplace_back(SourceFile{name.str(), entry->first});
      source.text = options.sourceText(file->getFilename());
      lines.push_back(splitLines(source.text ? std::string_view(*source.text) : ""));
    }
    return entry->second;
  }

  Variable describe(const Stored &stored) {
    const llvm::DIVariable &variable = *stored.variable;
    const auto *local = llvm::dyn_cast<llvm::DILocalVariable>(&variable);
    return {variable.getName().str(),
            &types.read(variable.getType()),
            stored.space,
            {fileId(variable.getFile()), variable.getLine()},
            local ? local->getArg() : 0,
            stored.constant};
  }

  void readGlobals() {
    llvm::DenseMap<const llvm::DIVariable *, llvm::GlobalVariable *> storage;
    for (llvm::GlobalVariable &global : module.globals()) {
      llvm::SmallVector<llvm::DIGlobalVariableExpression *> descriptions;
      global.getDebugInfo(descriptions);
      for (const llvm::DIGlobalVariableExpression *description : descriptions)
        storage[description->getVariable()] = &global;
    }
    for (const llvm::DICompileUnit *unit : module.debug_compile_units()) {
      for (const llvm::DICompositeType *enumeration : unit->getEnumTypes())
        types.read(enumeration);
      for (const llvm::DIScope *retained : unit->getRetainedTypes())
        types.read(llvm::dyn_cast<llvm::DIType>(retained));
      for (const llvm::DIGlobalVariableExpression *description : unit->getGlobalVariables())
        addGlobal(*description, storage.lookup(description->getVariable()));
    }
  }

  void addGlobal(const llvm::DIGlobalVariableExpression &description,
                 llvm::GlobalVariable *global) {
    Stored stored{description.getVariable(), global, global ? spaceOf(*global) : Space::Constant};
    if (!global && description.getExpression()->isConstant())
      stored.constant = description.getExpression()->getElement(1);
    if (stored.variable->getName().empty() || (!global && !stored.constant))
      return;
    if (const auto *scope =
            llvm::dyn_cast_or_null<llvm::DILocalScope>(stored.variable->getScope())) {
      statics[scope->getSubprogram()].push_back(stored);
    } else {
      symbols.globals.push_back(describe(stored));
      globalAddresses.push_back(global);
    }
  }

  uint32_t scopeId(const llvm::DIScope *any) {
    const llvm::DILocalScope *scope =
        llvm::cast<llvm::DILocalScope>(any)->getNonLexicalBlockFileScope();
    if (auto found = scopeIds.find(scope); found != scopeIds.end())
      return found->second;
    std::optional<uint32_t> parent;
    if (!llvm::isa<llvm::DISubprogram>(scope))
      parent = scopeId(scope->getScope());
    current().scopes.push_back({parent});
    return scopeIds[scope] = current().scopes.size() - 1;
  }

  Function &current() { return symbols.functions.back(); }

  llvm::CallInst *call(Builder &builder, llvm::StringRef name, llvm::Type *result,
                       llvm::ArrayRef<llvm::Value *> rest) {
    llvm::SmallVector<llvm::Value *> arguments{
        builder.getInt64(reinterpret_cast<uintptr_t>(options.listener))};
    llvm::SmallVector<llvm::Type *> parameters{builder.getInt64Ty()};
    for (llvm::Value *value : rest) {
      arguments.push_back(
          value->getType()->isPointerTy()
              ? builder.CreatePointerBitCastOrAddrSpaceCast(value, builder.getPtrTy())
              : value);
      parameters.push_back(arguments.back()->getType());
    }
    auto *type = llvm::FunctionType::get(result ? result : builder.getVoidTy(), parameters, false);
    llvm::FunctionCallee callee = module.getOrInsertFunction(name, type);
    // The kernel can stop, and so be abandoned, only in these two.
    if (name != hook::statement && name != hook::computed)
      llvm::cast<llvm::Function>(callee.getCallee())->addFnAttr(engine::neverAborts);
    return builder.CreateCall(callee, arguments);
  }

  void instrument(llvm::Function &body) {
    const llvm::DISubprogram &subprogram = *body.getSubprogram();
    llvm::DITypeRefArray signature = subprogram.getType()->getTypeArray();
    symbols.functions.push_back(
        {.name = subprogram.getName().str(),
         .symbol = subprogram.getName().str(),
         .kernel = body.getName().starts_with("__clang_ocl_kern_imp_"),
         .declared = {fileId(subprogram.getFile()), subprogram.getLine()},
         .returns = &types.read(signature.size() ? signature[0] : nullptr)});
    scopeId(&subprogram);
    std::vector<llvm::Instruction *> original;
    std::vector<Stored> variables = statics.lookup(&subprogram);
    for (llvm::Instruction &instruction : llvm::instructions(body)) {
      original.push_back(&instruction);
      if (current().ties.empty())
        current().ties = tieOf(instruction);
      for (llvm::DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
        if (record.isDbgDeclare() &&
            llvm::isa<llvm::AllocaInst, llvm::Argument>(record.getAddress()))
          variables.push_back({record.getVariable(), record.getAddress()});
    }
    addStatements(body);
    for (llvm::Instruction *instruction : original) {
      if (auto *exit = llvm::dyn_cast<llvm::ReturnInst>(instruction))
        addLeave(*exit);
      else if (options.computed && computes(*instruction))
        addComputed(*instruction);
    }
    addEnter(body, variables);
    current().slots = current().variables.size();
  }

  /// Whether the source has a statement here that compiles to nothing but a jump.
  bool isJump(const llvm::DILocation &place) {
    uint32_t file = fileId(place.getFile());
    if (place.getLine() > lines[file].size() || place.getColumn() == 0)
      return false;
    llvm::StringRef text =
        llvm::StringRef(lines[file][place.getLine() - 1]).substr(place.getColumn() - 1);
    llvm::StringRef word = text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    return word == "break" || word == "continue" || word == "return" || word == "goto";
  }

  bool isUsersCode(const llvm::Instruction &instruction) {
    const llvm::DILocation *place = instruction.getDebugLoc();
    return place && place->getLine() != 0 &&
           !llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) &&
           (!isHousekeeping(instruction) || isJump(*place));
  }

  /// A loop with no code in it still needs a place for an interrupt to stop.
  bool closesEmptyLoop(const llvm::Instruction &instruction) {
    auto isEmpty = [&](const llvm::BasicBlock *block) {
      return llvm::none_of(*block, [&](const llvm::Instruction &any) { return isUsersCode(any); });
    };
    return instruction.hasMetadata(llvm::LLVMContext::MD_loop) && instruction.getDebugLoc() &&
           isEmpty(instruction.getParent()) && isEmpty(instruction.getSuccessor(0));
  }

  void addStatements(llvm::Function &body) {
    llvm::DominatorTree dominators(body);
    std::vector<llvm::Instruction *> places;
    current().firstSite = symbols.sites.size();
    auto add = [&](llvm::Instruction &before, Site site) {
      places.push_back(&before);
      symbols.sites.push_back(site);
    };
    for (llvm::BasicBlock &block : body) {
      if (!dominators.isReachableFromEntry(&block))
        continue;
      size_t earlier = places.size();
      bool loopHeader = llvm::any_of(llvm::predecessors(&block), [&](llvm::BasicBlock *from) {
        return dominators.isReachableFromEntry(from) && dominators.dominates(&block, from);
      });
      for (llvm::Instruction &instruction : block) {
        if (!isUsersCode(instruction) && !closesEmptyLoop(instruction))
          continue;
        const llvm::DILocation &place = *instruction.getDebugLoc();
        Site site{functionIds[&body],
                  scopeId(place.getScope()),
                  {fileId(place.getFile()), place.getLine()}};
        bool first = places.size() == earlier;
        if (first || site.position != symbols.sites.back().position ||
            site.scope != symbols.sites.back().scope) {
          add(instruction, site);
          symbols.sites.back().opensLoop = first && loopHeader;
        }
        // `finish` stops as soon as a call has returned.
        if (const auto *called = llvm::dyn_cast<llvm::CallInst>(&instruction);
            called && functionIds.contains(called->getCalledFunction())) {
          current().callees.push_back(functionIds[called->getCalledFunction()]);
          add(*instruction.getNextNode(), site);
        }
      }
    }
    current().endSite = symbols.sites.size();
    current().entrySite = current().firstSite;
    markLineOpeners(places, dominators);
    for (size_t index = 0; index < places.size(); ++index) {
      Builder builder(places[index]);
      call(builder, hook::statement, nullptr, builder.getInt32(current().firstSite + index));
    }
  }

  void markLineOpeners(const std::vector<llvm::Instruction *> &places,
                       const llvm::DominatorTree &dominators) {
    std::map<Position, std::vector<const llvm::BasicBlock *>> openers;
    for (size_t index = 0; index < places.size(); ++index) {
      Site &site = symbols.sites[current().firstSite + index];
      const llvm::BasicBlock *block = places[index]->getParent();
      std::vector<const llvm::BasicBlock *> &known = openers[site.position];
      site.opensLine = llvm::none_of(
          known, [&](const llvm::BasicBlock *other) { return dominators.dominates(other, block); });
      if (site.opensLine)
        known.push_back(block);
    }
  }

  void addLeave(llvm::ReturnInst &exit) {
    Builder builder(&exit);
    llvm::Value *address = llvm::ConstantPointerNull::get(builder.getPtrTy());
    if (llvm::Value *result = exit.getReturnValue()) {
      if (result->getType()->isIntegerTy(1))
        result = builder.CreateZExt(result, builder.getInt8Ty());
      address = Builder(&exit.getFunction()->front().front()).CreateAlloca(result->getType());
      builder.CreateStore(result, address);
    }
    call(builder, hook::leave, nullptr, address);
  }

  void addComputed(llvm::Instruction &result) {
    Builder builder(result.getNextNode());
    auto anyLane = [&](llvm::Value *lanes) {
      return lanes->getType()->isVectorTy() ? builder.CreateOrReduce(lanes) : lanes;
    };
    auto code = [&](NonFinite kind) { return builder.getInt32(static_cast<uint32_t>(kind)); };
    llvm::Value *size = builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, &result);
    llvm::Value *infinite =
        anyLane(builder.CreateFCmpOEQ(size, llvm::ConstantFP::getInfinity(result.getType())));
    llvm::Value *nan = anyLane(builder.CreateFCmpUNO(&result, &result));
    llvm::Value *ordered =
        builder.CreateSelect(infinite, code(NonFinite::Infinity), code(NonFinite::None));
    call(builder, hook::computed, nullptr,
         builder.CreateSelect(nan, code(NonFinite::Nan), ordered));
  }

  void addEnter(llvm::Function &body, const std::vector<Stored> &variables) {
    llvm::Instruction *start = &*body.front().getFirstNonPHIOrDbgOrAlloca();
    Builder builder(start);
    llvm::DebugLoc place = llvm::DILocation::get(
        module.getContext(), body.getSubprogram()->getLine(), 0, body.getSubprogram());
    builder.SetCurrentDebugLocation(place);
    llvm::Value *wanted =
        call(builder, hook::enter, builder.getInt32Ty(), builder.getInt32(functionIds[&body]));
    for (const Stored &stored : variables) {
      uint32_t index = current().variables.size();
      uint32_t scope = scopeId(stored.variable->getScope());
      current().scopes[scope].variables.push_back(index);
      current().variables.push_back(describe(stored));
      if (stored.address)
        call(builder, hook::variable, nullptr, {builder.getInt32(index), stored.address});
    }
    if (!current().kernel || globalAddresses.empty())
      return;
    builder.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(wanted), start, false));
    builder.SetCurrentDebugLocation(place);
    for (uint32_t index = 0; index < globalAddresses.size(); ++index)
      if (globalAddresses[index])
        call(builder, hook::global, nullptr, {builder.getInt32(index), globalAddresses[index]});
  }

  llvm::Module &module;
  const HookOptions &options;
  Symbols &symbols;
  TypeReader types;
  std::map<std::string, uint32_t> fileIds;
  std::vector<std::vector<std::string_view>> lines; ///< Of each file.
  llvm::DenseMap<const llvm::Function *, uint32_t> functionIds;
  llvm::DenseMap<const llvm::DILocalScope *, uint32_t> scopeIds;
  /// The local and constant variables that each function declares.
  llvm::DenseMap<const llvm::DISubprogram *, std::vector<Stored>> statics;
  std::vector<llvm::GlobalVariable *> globalAddresses;
};

} // namespace

std::unique_ptr<Symbols> insertHooks(llvm::Module &module, const HookOptions &options) {
  auto symbols = std::make_unique<Symbols>(module.getTargetTriple().isArch32Bit() ? 4 : 8);
  Inserter(module, options, *symbols).run();
  return symbols;
}

void allowPauses(llvm::Module &module, const bool *flag) {
  for (const char *name : {hook::statement, hook::instruction})
    if (llvm::Function *hook = module.getFunction(name))
      hook->addFnAttr(engine::pauseFlag, std::to_string(reinterpret_cast<uintptr_t>(flag)));
}

std::unique_ptr<Symbols> readSymbols(const llvm::Module &module, const HookOptions &options) {
  return insertHooks(*llvm::CloneModule(module), options);
}

} // namespace kloupe::debug
