// Our builtins are OpenCL C, compiled for the target when a program calls for them. They are
// linked before libclc, so they replace its functions of the same name. Each library may call the
// other, so linking goes round until nothing new is asked for.
#include "compile/backend/library.h"

#include "compile/libclc.h"
#include "compile/session.h"
#include "formats/demangle.h"
#include "support/error.h"
#include "support/text.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <set>

namespace kloupe::embedded {
extern const std::string_view relationalBuiltins;
extern const std::string_view workItemBuiltins, addressSpaceBuiltins, legacyAtomicBuiltins,
    c11AtomicBuiltins, collectiveBuiltins, nvidiaMathBuiltins, spirvBuiltins;
} // namespace kloupe::embedded

namespace kloupe::compile::backend {
namespace {

struct Supplement {
  std::string_view name;
  const std::string_view &text;
  std::string_view functions; ///< Globs for the names that it may define, separated by spaces.
};

const Supplement supplements[] = {
    {"collectives.cl", embedded::collectiveBuiltins,
     "*sub_group* work_group_a* work_group_broadcast work_group_reduce_* work_group_scan_*"},
    {"c11_atomics.cl", embedded::c11AtomicBuiltins,
     "atomic_load* atomic_store* atomic_exchange* atomic_compare_* atomic_fetch_* atomic_flag_*"},
    {"legacy_atomics.cl", embedded::legacyAtomicBuiltins,
     "atom_* atomic_?? atomic_??? atomic_*xchg"},
    {"address_spaces.cl", embedded::addressSpaceBuiltins, "__to_* get_fence"},
    {"nvidia_math.cl", embedded::nvidiaMathBuiltins, "__nv_*"},
    {"relational.cl", embedded::relationalBuiltins, "isinf"},
    {"work_items.cl", embedded::workItemBuiltins,
     "get_*_id get_*_size get_global_offset get_num_groups get_work_dim *barrier *_fence "
     "wait_group_events __printf_alloc"},
};

const Supplement spirvSupplements[] = {
    {"spirv.cl", embedded::spirvBuiltins,
     "atom_* atomic_?? atomic_??? atomic_xchg *mem_fence any all __to_*"},
};

std::span<const Supplement> supplementsOf(const Target &target) {
  if (target.kind == TargetKind::Spirv)
    return spirvSupplements;
  return target.kind == TargetKind::TeraScale ? std::span<const Supplement>() : supplements;
}

bool isUndefined(const llvm::GlobalObject &object) {
  return object.isDeclaration() && !object.use_empty() && !object.getName().starts_with("llvm.");
}

std::set<std::string> undefinedFunctions(const llvm::Module &module) {
  std::set<std::string> symbols;
  for (const llvm::Function &function : module)
    if (isUndefined(function))
      symbols.insert(function.getName().str());
  return symbols;
}

bool mayDefine(const Supplement &supplement, const std::string &symbol) {
  const std::string plain = formats::demangle(symbol);
  const std::string name = plain.substr(0, plain.find('('));
  return std::ranges::any_of(split(supplement.functions, ' '), [&](std::string_view glob) {
    return matchesGlob(std::string(glob), name);
  });
}

void link(llvm::Module &module, std::unique_ptr<llvm::Module> library) {
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    fail("cannot link the builtin library");
}

void linkSupplement(llvm::Module &module, const Supplement &supplement, const Request &settings) {
  Request request{.sources = {{std::string(supplement.name), std::string(supplement.text)}},
                  .sealed = true,
                  .options = {.languageVersion = 300, .noWarnings = true},
                  .device = settings.device};
  request.clangArguments = settings.clangArguments;
  Compiled compiled = compileToModule(request, module.getContext());
  if (!compiled.succeeded())
    fail("kloupe's own builtins do not compile: {}", logText(compiled.diagnostics));
  link(module, std::unique_ptr<llvm::Module>(compiled.module.release()));
}

std::string libclcName(const Target &target) {
  if (target.kind == TargetKind::Amdgcn)
    return "amdgcn-amd-amdhsa";
  if (target.kind == TargetKind::Nvptx)
    return "nvptx64--nvidiacl";
  // The first generation has no library of its own; Cedar is the nearest.
  return (target.isIn("terascale1") ? "cedar" : target.name) + "-r600--";
}

/// The local memory through which sub-groups exchange values; see builtins/collectives.cl.
void defineCollectiveSlots(llvm::Module &module) {
  llvm::Function *function = module.getFunction("__kloupe_collective_slots");
  if (function == nullptr || !function->isDeclaration())
    return;
  constexpr unsigned mostSubGroups = 1024 / 32;
  llvm::LLVMContext &context = module.getContext();
  llvm::Type *type = llvm::ArrayType::get(llvm::Type::getInt64Ty(context), mostSubGroups);
  auto *slots = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::InternalLinkage,
                                         llvm::PoisonValue::get(type), "collective_slots", nullptr,
                                         llvm::GlobalValue::NotThreadLocal,
                                         function->getReturnType()->getPointerAddressSpace());
  llvm::ReturnInst::Create(context, slots, llvm::BasicBlock::Create(context, "", function));
  function->addFnAttr(llvm::Attribute::AlwaysInline);
}

/// Library code was compiled for no GPU in particular. Unless it takes on the program's processor
/// and floating-point mode, it is not inlined.
void adoptSettings(llvm::Function &function, const llvm::Function &program) {
  for (const llvm::Attribute &attribute : function.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute())
      function.removeFnAttr(attribute.getKindAsString());
  for (const char *name : {"target-cpu", "target-features", "denormal-fp-math-f32"})
    if (program.hasFnAttribute(name))
      function.addFnAttr(program.getFnAttribute(name));
}

Location firstUse(const llvm::Value &value) {
  Location first;
  for (const llvm::User *user : value.users()) {
    const auto *instruction = llvm::dyn_cast<llvm::Instruction>(user);
    const llvm::DILocation *at =
        instruction != nullptr ? instruction->getDebugLoc().get() : nullptr;
    if (at != nullptr && at->getLine() != 0 && (first.line == 0 || at->getLine() < first.line))
      first = {tidyPath(at->getFilename()), at->getLine(), at->getColumn()};
  }
  return first;
}

Diagnostic undefinedSymbol(const llvm::GlobalObject &object) {
  const std::string symbol = object.getName().str();
  const Location place = firstUse(object);
  if (symbol == "__translate_sampler_initializer")
    return Diagnostic::plain(Severity::Error, "samplers are not available for this target", place);
  const std::string name = formats::demangle(symbol);
  const bool isBuiltin = symbol.starts_with("_Z") || symbol.starts_with("__") || symbol == "printf";
  return Diagnostic::plain(
      Severity::Error,
      isBuiltin ? fmt::format("'{}' is defined neither in the sources nor in this target's "
                              "builtin library",
                              name)
                : fmt::format("'{}' is declared and used, but no source defines it", name),
      place);
}

} // namespace

void linkBuiltins(llvm::Module &module, const Target &target, const Request &settings) {
  std::vector<const llvm::Function *> own;
  for (const llvm::Function &function : module)
    if (!function.isDeclaration())
      own.push_back(&function);

  std::set<std::string> lacking;
  const auto isNew = [&](const std::string &symbol) { return !lacking.contains(symbol); };
  std::set<std::pair<std::string_view, std::string>> asked;
  while (std::ranges::any_of(undefinedFunctions(module), isNew)) {
    for (const Supplement &supplement : supplementsOf(target)) {
      bool wanted = false;
      for (const std::string &symbol : undefinedFunctions(module))
        wanted |= mayDefine(supplement, symbol) && asked.emplace(supplement.name, symbol).second;
      if (wanted)
        linkSupplement(module, supplement, settings);
    }
    defineCollectiveSlots(module);
    std::set<std::string> remaining = undefinedFunctions(module);
    // A SPIR-V consumer brings its own library.
    if (target.kind != TargetKind::Spirv && std::ranges::any_of(remaining, isNew))
      link(module, loadLibclc(libclcName(target), module.getContext()));
    lacking.merge(remaining);
  }
  for (llvm::Function &function : module)
    if (!own.empty() && !function.isDeclaration() && !llvm::is_contained(own, &function))
      adoptSettings(function, *own.front());
}

std::map<std::string, Diagnostic> findUndefined(const llvm::Module &module) {
  std::map<std::string, Diagnostic> errors;
  for (const llvm::GlobalObject &object : module.global_objects()) {
    // NVIDIA's driver provides vprintf, as it does for CUDA.
    if (isUndefined(object) &&
        !(module.getTargetTriple().isNVPTX() && object.getName() == "vprintf"))
      errors.emplace(object.getName(), undefinedSymbol(object));
  }
  return errors;
}

} // namespace kloupe::compile::backend
