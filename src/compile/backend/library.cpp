// Our builtins are OpenCL C, compiled for the target when a program calls for them. They are
// linked before libclc, so they replace its functions of the same name. Each library may call the
// other, so linking goes round until nothing new is asked for.
#include "compile/backend/library.h"

#include "compile/halves.h"
#include "compile/in_process.h"
#include "compile/libclc.h"
#include "compile/session.h"
#include "formats/demangle.h"
#include "support/error.h"
#include "support/text.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <set>

namespace kloupe::embedded {
extern const std::string_view addressSpaceBuiltins, amdImageBuiltins, ballotBuiltins,
    bitFieldBuiltins, c11AtomicBuiltins, collectiveBuiltins, commonBuiltins, dotProductBuiltins,
    imageBuiltins, imageShapeBuiltins, legacyAtomicBuiltins, mediaBuiltins, nonUniformBuiltins,
    nvidiaImageBuiltins, nvidiaMathBuiltins, correctedBuiltins, halfBuiltins, spirvBuiltins,
    workItemBuiltins;
} // namespace kloupe::embedded

namespace kloupe::compile::backend {
namespace {

struct Supplement {
  std::vector<std::string_view> texts;
  std::string_view
      functions; ///< Globs for the names or signatures it may define, separated by spaces.
};

Supplement corrections() {
  return {
      {embedded::correctedBuiltins},
      "exp exp2 erfc rootn tgamma lgamma* sinpi cospi tanpi ldexp isinf normalize fract modf fmod "
      "log1p(double* fdim remainder remquo mad_sat(long* asin*(double* atan*(double* erf(double* "
      "expm1(double* "
      "sin(double* tan(double* sincos(double* pow*(double* length(half* distance(half*"};
}

std::vector<Supplement> supplementsOf(const Target &target, const Device &device) {
  using namespace embedded;
  if (target.kind == TargetKind::Spirv)
    return {{{spirvBuiltins}, "atom_* atomic_?? atomic_??? atomic_xchg *mem_fence any all __to_*"}};
  if (target.kind == TargetKind::TeraScale)
    return {};
  std::vector<Supplement> supplements = {
      {{nonUniformBuiltins},
       "sub_group_non_uniform_* sub_group_clustered_* sub_group_rotate sub_group_elect "
       "sub_group_broadcast_first"},
      {{ballotBuiltins}, "get_sub_group_??_mask sub_group_inverse_ballot sub_group_ballot_*"},
      {{collectiveBuiltins},
       "*sub_group* work_group_a* work_group_broadcast work_group_reduce_* work_group_scan_*"},
      {{c11AtomicBuiltins},
       "atomic_load* atomic_store* atomic_exchange* atomic_compare_* atomic_fetch_* atomic_flag_*"},
      {{legacyAtomicBuiltins}, "atom_* atomic_?? atomic_??? atomic_*xchg"},
      {{addressSpaceBuiltins}, "__to_* get_fence"},
      {{mediaBuiltins}, "amd_*"},
      {{dotProductBuiltins}, "dot_* dot(*char*"},
      {{bitFieldBuiltins}, "bitfield_* bit_reverse"},
      {{nvidiaMathBuiltins}, "__nv_*"},
      {{halfBuiltins},
       "fract(half* modf(half* sincos(half* frexp(half* lgamma_r(half* remquo(half* "
       "vload[0-9]*(*,?half* vstore[0-9]*(half*"},
      corrections(),
      {{workItemBuiltins},
       "get_*_id get_*_size get_global_offset get_num_groups get_work_dim *barrier *_fence "
       "wait_group_events __printf_alloc"}};
  if (device.imageSupport)
    supplements.push_back(
        {{imageShapeBuiltins,
          target.kind == TargetKind::Amdgcn ? amdImageBuiltins : nvidiaImageBuiltins,
          imageBuiltins},
         "read_image* write_image* get_image_* __translate_sampler_initializer"});
  return supplements;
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

std::string functionNameOf(const std::string &symbol) {
  const std::string plain = formats::demangle(symbol);
  return plain.substr(0, plain.find('('));
}

bool mayDefine(const Supplement &supplement, const std::string &symbol) {
  const std::string plain = formats::demangle(symbol);
  const std::string name = functionNameOf(symbol);
  return std::ranges::any_of(split(supplement.functions, ' '), [&](std::string_view glob) {
    return matchesGlob(std::string(glob), name) || matchesGlob(std::string(glob), plain);
  });
}

void link(llvm::Module &module, std::unique_ptr<llvm::Module> library) {
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    fail("cannot link the builtin library");
}

void linkSupplement(llvm::Module &module, const Supplement &supplement, const Request &settings) {
  std::string text = fmt::format("{}#define ONLY_WANTED\n", embedded::commonBuiltins);
  for (const std::string &symbol : undefinedFunctions(module))
    if (mayDefine(supplement, symbol))
      text += fmt::format("#define WANTS_{} , UNPACK\n", functionNameOf(symbol));
  for (std::string_view part : supplement.texts)
    text += part;
  Request request{.sources = {{"builtins.cl", std::move(text)}},
                  .sealed = true,
                  .options = {.languageVersion = 300, .noWarnings = true},
                  .device = settings.device};
  request.clangArguments = settings.clangArguments;
  Compiled compiled =
      in_process::compileAndLink({&request, 1}, module.getContext(), in_process::noLimits);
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

/// Defines the builtins of half that `wanted` picks, in terms of those of float.
void widenHalves(llvm::Module &module, llvm::function_ref<bool(const std::string &)> wanted) {
  for (const std::string &symbol : undefinedFunctions(module)) {
    llvm::Function &function = *module.getFunction(symbol);
    if (!isHalfFunction(function) || !wanted(symbol))
      continue;
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", &function));
    builder.CreateRet(computeHalf(
        builder, function, llvm::SmallVector<llvm::Value *>(make_pointer_range(function.args()))));
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
}

/// libclc's stores that round up or down take what is too small for a half as zero.
void defineDirectedHalfStores(llvm::Module &module) {
  for (const std::string &symbol : undefinedFunctions(module)) {
    const std::string name = functionNameOf(symbol);
    llvm::Function &function = *module.getFunction(symbol);
    if (!matchesGlob("vstore*_half*_rt[pn]", name) || function.arg_size() != 3)
      continue;
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", &function));
    llvm::Value *halves = roundToHalf(builder, function.getArg(0), name);
    const uint64_t size = halves->getType()->getPrimitiveSizeInBits() / 8;
    const bool isAligned = name.starts_with("vstorea");
    const uint64_t stride = isAligned ? llvm::PowerOf2Ceil(size) : size;
    builder.CreateAlignedStore(halves,
                               builder.CreateGEP(llvm::ArrayType::get(builder.getInt8Ty(), stride),
                                                 function.getArg(2), function.getArg(1)),
                               llvm::Align(isAligned ? stride : 2));
    builder.CreateRetVoid();
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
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

/// The system calls of PTX, and CUDA's dynamic shared memory.
bool isNvidiaDrivers(const llvm::GlobalObject &object) {
  constexpr unsigned sharedSpace = 3;
  return object.getAddressSpace() == sharedSpace ||
         llvm::is_contained({"vprintf", "malloc", "free", "__assertfail"}, object.getName());
}

Diagnostic undefinedSymbol(const llvm::GlobalObject &object) {
  const std::string symbol = object.getName().str();
  const Location place = firstUse(object);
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

  const bool hasOwnLibrary = target.kind == TargetKind::Amdgcn || target.kind == TargetKind::Nvptx;
  if (hasOwnLibrary)
    defineDirectedHalfStores(module);
  std::set<std::string> lacking;
  const auto isNew = [&](const std::string &symbol) { return !lacking.contains(symbol); };
  const std::vector<Supplement> supplements = supplementsOf(target, settings.device);
  std::set<std::pair<std::string_view, std::string>> asked;
  const auto linkIfWanted = [&](const Supplement &supplement) {
    bool wanted = false;
    for (const std::string &symbol : undefinedFunctions(module))
      wanted |= mayDefine(supplement, symbol) && asked.emplace(supplement.functions, symbol).second;
    if (wanted)
      linkSupplement(module, supplement, settings);
    return wanted;
  };
  while (std::ranges::any_of(undefinedFunctions(module), isNew)) {
    // libclc builds its halves on its own floats, without our corrections.
    if (hasOwnLibrary)
      widenHalves(module,
                  [](const std::string &symbol) { return mayDefine(corrections(), symbol); });
    while (std::ranges::any_of(supplements, linkIfWanted)) {
    }
    defineCollectiveSlots(module);
    std::set<std::string> remaining = undefinedFunctions(module);
    // A SPIR-V consumer brings its own library.
    if (target.kind != TargetKind::Spirv && std::ranges::any_of(remaining, isNew))
      linkLibclc(module, libclcName(target));
    if (hasOwnLibrary)
      widenHalves(module, [&](const std::string &symbol) { return remaining.contains(symbol); });
    lacking.merge(remaining);
  }
  for (llvm::Function &function : module)
    if (!own.empty() && !function.isDeclaration() && !llvm::is_contained(own, &function))
      adoptSettings(function, *own.front());
}

std::map<std::string, Diagnostic> findUndefined(const llvm::Module &module, const Target &target) {
  const bool hasImages = deviceOf(target).imageSupport;
  std::map<std::string, Diagnostic> errors;
  for (const llvm::GlobalObject &object : module.global_objects()) {
    const llvm::StringRef name = object.getName();
    if (isUndefined(object) && !hasImages &&
        (name.contains("ocl_image") || name == "__translate_sampler_initializer"))
      errors.emplace(name,
                     Diagnostic::plain(Severity::Error,
                                       fmt::format("{} has no images or samplers", target.name),
                                       firstUse(object)));
    if (isUndefined(object) && !(module.getTargetTriple().isNVPTX() && isNvidiaDrivers(object)))
      errors.emplace(name, undefinedSymbol(object));
  }
  return errors;
}

} // namespace kloupe::compile::backend
