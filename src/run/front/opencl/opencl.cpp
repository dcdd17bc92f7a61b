// The pipeline from Clang's IR to a kernel.
#include "front/opencl/opencl.h"

#include "device/counter.h"
#include "front/opencl/narrow_pointers.h"
#include "front/opencl/passes.h"
#include "front/opencl/request.h"
#include "jit/codegen/cache.h"
#include "jit/counting.h"
#include "jit/jit.h"
#include "kernel/open_signatures.h"
#include "support/symbol_marks.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

namespace kloupe::engine {

using namespace llvm;

namespace {

std::optional<uint32_t> requiredSubGroupSize(const Function &kernel) {
  const MDNode *size = kernel.getMetadata("intel_reqd_sub_group_size");
  if (!size)
    return std::nullopt;
  return mdconst::extract<ConstantInt>(size->getOperand(0))->getZExtValue();
}

/// An application's programs come with all of their headers, and so can be kept for its next run.
compile::Compiled compileOrRecall(std::span<const compile::Request> requests,
                                  LLVMContext &context) {
  const std::string inputs = compile::inputsOf(requests);
  if (inputs.empty())
    return compile::compileAndLink(requests, context);
  const CodeCache cache(inputs, "");
  if (const std::optional<std::string> kept = cache.find())
    return compile::readCompiled(*kept, context);
  const std::string made = compile::compileToBytes(requests);
  compile::Compiled compiled = compile::readCompiled(made, context);
  if (compiled.module)
    cache.store(made);
  return compiled;
}

class OpenCl final : public FrontEnd, public OpenSignatures {
public:
  OpenCl(const launch::Program &source, bool describeMacros) {
    std::vector<compile::Request> requests;
    for (const launch::Unit &unit : source.units) {
      requests.push_back(requestFor(source, unit));
      // The debugger, which wants the macros, also takes a breakpoint in any function.
      requests.back().onlyWhatKernelsCall = source.units.size() == 1 && !describeMacros;
      if (describeMacros)
        requests.back().clangArguments.emplace_back("-debug-info-macro");
    }
    denormalsAreZero = std::ranges::all_of(
        requests, [](const compile::Request &request) { return request.options.denormalsAreZero; });
    mathIsFinite = std::ranges::all_of(requests, [](const compile::Request &request) {
      return any_of(request.options.clangArguments, [](StringRef argument) {
        return argument == "-cl-fast-relaxed-math" || argument == "-cl-finite-math-only" ||
               argument == "-ffinite-math-only";
      });
    });
    compiled = compileOrRecall(requests, context);
    if (!compiled.module)
      throw BuildFailure(compile::logText(compiled.diagnostics));
    if (compiled.module->getNamedGlobal("llvm.global_ctors"))
      throw Unsupported("the engine does not support constructors of program-scope variables");
    signatures = readSignatures(*compiled.module);
    variables = readVariables(*compiled.module);
    if (hasNarrowPointers(*compiled.module)) {
      narrowLayout(*compiled.module);
      addressBits = 32;
    }
    hasRows = true;
  }

  Kernel compile(const Signature &signature, const Variant &variant,
                 const DebugPass *debugPass) const override {
    const Function &stub = *compiled.module->getFunction(signature.name);
    Kernel kernel{{.name = signature.name,
                   .subGroupSize = requiredSubGroupSize(stub),
                   .globalFenceOrdersImages = languageVersion() < 2,
                   .flushesDenormals = denormalsAreZero,
                   .promisesFiniteMath = mathIsFinite},
                  variant};
    const std::string bodyName = (kernelBodyPrefix + Twine(signature.name)).str();
    const std::unique_ptr<Module> module =
        debugPass ? CloneModule(*compiled.module)
                  : cloneReachable(*compiled.module, *compiled.module->getFunction(bodyName));
    Build build(*module, kernel.info, kernel.variant);
    screenKernel(build, *module->getFunction(bodyName), sourceBytes());
    Lowering lowering{[&](Build &flat) {
                        if (hasNarrowPointers(flat.module))
                          narrowPointers(flat);
                        copyLargeValuesInMemory(*flat.item);
                        lowerBuiltins(flat,
                                      variant.debug ? ImageForms() : imageForms[signature.name]);
                        if (variant.domains)
                          watchDoubtfulAccesses(flat, stub);
                      },
                      linkLibrary, libraryPath(), librarySymbols()};
    if (debugPass)
      applyDebugPass(build, *debugPass, lowering);

    Function &body = *module->getFunction(bodyName);
    describeObjects(build, signature);
    describeParameters(build, body, signature);
    for (Function *function : reachableFunctions(body)) {
      narrowVectorAccesses(*function);
      markFlatSubscripts(*function);
      if (variant.profile)
        markSource(*function);
      markVariables(build, *function);
      if (variant.debug)
        followPointerVariables(build, *function);
    }
    kernel.code = compileBody(build, body, signature, lowering);
    nameSources(kernel.info.places);
    uint64_t &granule = storeGranules.try_emplace(signature.name, Usage().granule).first->second;
    for (const ObjectInfo &object : kernel.info.objects)
      if (const Usage usage = kernel.info.usageOf(object);
          object.space == Space::Global && usage.changed())
        granule = std::min(granule, usage.granule);
    return kernel;
  }

  /// Code is made for the formats of the first launch. An image that comes in a second one is left
  /// to the service, so that no kernel is compiled again and again.
  bool adaptTo(const launch::Launch &launch) override {
    if (Counting::current())
      return false;
    const auto [entry, isFirst] = imageForms.try_emplace(launch.kernel);
    std::vector<std::optional<ImageForm>> &forms = entry->second;
    forms.resize(launch.arguments.size());
    bool changed = false;
    for (const auto [known, argument] : zip(forms, launch.arguments)) {
      std::optional<ImageForm> form;
      if (const auto *image = std::get_if<launch::ImageArgument>(&argument))
        form = {image->image.type, image->image.order, image->image.channelType, image->access};
      if (isFirst)
        known = form;
      else if (known && known != form)
        changed = std::exchange(known, std::nullopt).has_value();
    }
    return changed;
  }

  uint64_t storeGranuleOf(const std::string &kernel) const {
    const auto found = storeGranules.find(kernel);
    return found == storeGranules.end() ? 1 : found->second;
  }

  std::optional<std::string_view> sourceText(std::string_view name) const override {
    const compile::SourceFile *file = compiled.findFile(name);
    return file ? std::optional<std::string_view>(file->text) : std::nullopt;
  }

  const Module *module() const override { return compiled.module.get(); }

private:
  uint64_t languageVersion() const {
    const NamedMDNode *version = compiled.module->getNamedMetadata("opencl.ocl.version");
    return version ? mdconst::extract<ConstantInt>(version->getOperand(0)->getOperand(0))
                         ->getZExtValue()
                   : 1;
  }

  uint64_t sourceBytes() const {
    uint64_t bytes = 0;
    for (const compile::SourceFile &file : compiled.files)
      bytes += file.text.size();
    return bytes;
  }

  /// Gives each place the name by which the user knows its file, and the text of its line.
  void nameSources(std::vector<Place> &places) const {
    std::set<std::string> names;
    for (const Place &place : places)
      names.insert(place.frame.file);
    for (const std::string &name : names) {
      const compile::SourceFile *file = compiled.findFile(name);
      if (!file)
        continue;
      Bytes &text = texts[file];
      if (text.empty())
        text = Bytes::own(file->text);
      attachSource(places, name, text);
      for (Place &place : places)
        if (place.frame.file == name)
          place.frame.file = file->name;
    }
  }

  LLVMContext context;
  compile::Compiled compiled;
  mutable std::map<std::string, std::vector<std::optional<ImageForm>>> imageForms; ///< By kernel.
  mutable std::map<std::string, uint64_t> storeGranules;
  bool denormalsAreZero = false;
  bool mathIsFinite = false;
  mutable std::map<const compile::SourceFile *, Bytes> texts; ///< All kernels' places share them.
};

} // namespace

uint64_t storeGranule(const FrontEnd &frontEnd, const std::string &kernel) {
  const auto *own = dynamic_cast<const OpenCl *>(&frontEnd);
  return own ? own->storeGranuleOf(kernel) : 1;
}

std::unique_ptr<FrontEnd> loadOpenCl(const launch::Program &source, bool describeMacros) {
  return std::make_unique<OpenCl>(source, describeMacros);
}

} // namespace kloupe::engine
