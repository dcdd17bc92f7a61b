#include "hostcode/tune/split.h"

#include "formats/host/readers.h"
#include "support/text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kloupe::hostcode {
namespace {

using llvm::GlobalValue;
using Globals = llvm::SetVector<GlobalValue *>;

/// A literal has no identity, so each part may have its own copy.
bool isLiteral(const GlobalValue &global) {
  const auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  return variable && variable->isConstant() && global.hasLocalLinkage() &&
         global.hasGlobalUnnamedAddr();
}

bool isMutable(const GlobalValue &global) {
  const auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  return variable && !variable->isConstant();
}

/// Everything that the functions name, themselves or through what may be inlined or folded.
Globals reachableFrom(const Globals &roots) {
  llvm::SetVector<llvm::Constant *> seen(roots.begin(), roots.end());
  auto addOperands = [&](llvm::User &user) {
    for (llvm::Value *operand : user.operands())
      if (auto *constant = llvm::dyn_cast_or_null<llvm::Constant>(operand))
        seen.insert(constant);
  };
  Globals found;
  for (size_t i = 0; i < seen.size(); ++i) {
    auto *global = llvm::dyn_cast<GlobalValue>(seen[i]);
    if (global)
      found.insert(global);
    if (!global || !isMutable(*global))
      addOperands(*seen[i]);
    if (auto *function = llvm::dyn_cast<llvm::Function>(seen[i]))
      for (llvm::Instruction &instruction : llvm::instructions(*function))
        addOperands(instruction);
  }
  return found;
}

/// Lets the other part refer to a definition, and keeps the optimizer from dropping it.
void share(GlobalValue &global) {
  if (global.isDeclarationForLinker() || isLiteral(global))
    return;
  if (global.hasLocalLinkage()) {
    global.setLinkage(GlobalValue::ExternalLinkage);
    global.setVisibility(GlobalValue::HiddenVisibility);
  } else if (global.hasLinkOnceLinkage()) {
    global.setLinkage(GlobalValue::WeakODRLinkage);
  }
}

/// Clang makes one constructor an alias of the other, and an alias needs a definition.
void dissolveAliases(llvm::Module &module, const Globals &chosen) {
  for (llvm::GlobalAlias &alias : llvm::make_early_inc_range(module.aliases())) {
    if (!chosen.contains(alias.getAliaseeObject()))
      continue;
    alias.replaceAllUsesWith(alias.getAliaseeObject());
    alias.eraseFromParent();
  }
}

std::unique_ptr<llvm::Module> cloneChosen(const llvm::Module &module, const Globals &chosen,
                                          const Globals &reachable) {
  llvm::ValueToValueMapTy clones;
  auto part = llvm::CloneModule(module, clones, [&](const GlobalValue *global) {
    return reachable.contains(const_cast<GlobalValue *>(global)) && !isMutable(*global) &&
           llvm::isa<llvm::GlobalObject>(global) && !global->isInterposable();
  });
  part->setModuleInlineAsm("");
  for (GlobalValue *original : reachable) {
    auto *clone = llvm::dyn_cast<llvm::GlobalObject>(clones[original]);
    if (clone && !clone->isDeclaration() && !chosen.contains(original) && !isLiteral(*clone))
      clone->setLinkage(GlobalValue::AvailableExternallyLinkage);
  }
  for (llvm::GlobalObject &object : part->global_objects())
    object.setComdat(nullptr);
  for (llvm::GlobalVariable &variable : llvm::make_early_inc_range(part->globals()))
    if (variable.use_empty())
      variable.eraseFromParent();
  // Only a function that can throw then gets unwind directives.
  for (llvm::Function &function : *part)
    function.setUWTableKind(llvm::UWTableKind::None);
  return part;
}

std::unique_ptr<llvm::Module> makeTraps(const llvm::Module &module,
                                        const std::vector<std::string> &names) {
  llvm::LLVMContext &context = module.getContext();
  auto traps = std::make_unique<llvm::Module>("traps", context);
  traps->setTargetTriple(module.getTargetTriple());
  traps->setDataLayout(module.getDataLayout());
  llvm::Type *nothing = llvm::Type::getVoidTy(context);
  llvm::IntegerType *integer = llvm::Type::getInt32Ty(context);
  llvm::FunctionCallee leave = traps->getOrInsertFunction("_Exit", nothing, integer);
  for (const std::string &name : names) {
    auto *trap = llvm::Function::Create(llvm::FunctionType::get(nothing, false),
                                        GlobalValue::ExternalLinkage, name, *traps);
    auto *body = llvm::BasicBlock::Create(context, "", trap);
    llvm::CallInst::Create(leave, {llvm::ConstantInt::get(integer, trapStatus)}, "", body);
    llvm::ReturnInst::Create(context, body);
  }
  return traps;
}

std::string save(const llvm::Module &module, const std::string &path) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(module, stream);
  writeFile(path, bytes);
  return path;
}

} // namespace

Split splitProgram(const Clang &clang, const std::string &source, const Chooser &choose,
                   const TemporaryFolder &folder) {
  if (source == "-")
    fail("the source of a host program must be a file, not standard input");
  Bytes text = readFile(source);
  withContext(source, [&] { plainText(text.text()); });
  std::string whole = folder.file("whole.bc");
  clang.run(
      {"-g0", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-o", whole, "--", source});
  llvm::LLVMContext context;
  Bytes bitcode = readFile(whole);
  auto module = formats::host::take(
      llvm::parseBitcodeFile(formats::host::bufferOf(bitcode), context), source);

  std::vector<std::string> defined;
  for (const llvm::Function &function : *module)
    if (!function.isDeclarationForLinker())
      defined.push_back(function.getName().str());
  Split split{choose(defined)};
  Globals chosen;
  for (const std::string &name : split.names) {
    llvm::Function *function = module->getFunction(name);
    function->setLinkage(GlobalValue::ExternalLinkage);
    function->setComdat(nullptr);
    function->removeFnAttr(llvm::Attribute::AlwaysInline);
    chosen.insert(function);
  }
  dissolveAliases(*module, chosen);
  Globals reachable = reachableFrom(chosen);
  for (GlobalValue *global : reachable)
    share(*global);

  split.functions = save(*cloneChosen(*module, chosen, reachable), folder.file("functions.bc"));
  split.traps = save(*makeTraps(*module, split.names), folder.file("traps.bc"));
  for (GlobalValue *function : chosen)
    llvm::cast<llvm::Function>(function)->deleteBody();
  split.rest = save(*module, folder.file("rest.bc"));
  return split;
}

} // namespace kloupe::hostcode
