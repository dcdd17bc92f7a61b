#include "front/amd/amd.h"

#include "assemble/assembler.h"
#include "formats/arch.h"
#include "formats/walk.h"
#include "front/amd/amd_front_end.h"
#include "front/amd/counting.h"
#include "front/amd/memory/race_screen.h"
#include "support/text.h"

#include <set>

namespace kloupe::amd {
namespace {

/// Catalyst 1.2 code takes a pointer as an offset, which its 64-bit form may narrow too.
unsigned addressBitsOf(const model::Module &module) {
  const bool isNarrow = module.format == "catalyst-2.0" && module.bytes.u8(4, "an ELF header") == 1;
  return isNarrow || isOneOf(module.format, "catalyst-1.2 cal") ? 32 : 48;
}

/// The AMD GPUs that the file has code for. An empty name is that of code that names none.
std::set<std::string> gpusOf(const model::Part &file) {
  std::set<std::string> gpus;
  formats::walk(file, {.brief = true}, [&](formats::Node &node) {
    const std::optional<model::Module> &module = node.contents.module;
    if (module ? module->isa == model::Isa::Amdgcn || module->isa == model::Isa::TeraScale
               : node.part.arch.starts_with("gfx"))
      gpus.insert(module ? module->arch : node.part.arch);
  });
  return gpus;
}

/// Those for the GPU that the program names, or for the only one. None if there is no AMD code.
std::vector<model::Module> findModules(const model::Part &file, const std::string &arch) {
  const std::set<std::string> held = gpusOf(file);
  if (held.empty())
    return {};
  std::vector<model::Module> modules;
  std::set<std::string> chosen;
  formats::walk(file, {.lines = true, .arch = arch}, [&](formats::Node &node) {
    std::optional<model::Module> &module = node.contents.module;
    if (module && module->isa == model::Isa::TeraScale)
      throw engine::Unsupported(
          fmt::format("the engine does not run TeraScale code ({})", module->arch));
    if (module && module->isa == model::Isa::Amdgcn && formats::archSelects(arch, module->arch)) {
      chosen.insert(module->arch);
      modules.push_back(std::move(*module));
    }
  });
  if (chosen.size() != 1)
    fail("{} holds code for {}; {}", file.name, join(std::vector(held.begin(), held.end()), ", "),
         arch.empty() ? "choose one with \"arch\"" : "it has none for " + arch);
  return modules;
}

} // namespace

AmdFrontEnd::AmdFrontEnd(std::string name, std::vector<model::Module> found,
                         std::optional<assemble::Runnable> text)
    : fileName(std::move(name)), assembly(std::move(text)) {
  hasRows = true;
  addressBits = addressBitsOf(found.front());
  if (addressBits == 32 && found.size() > 1)
    throw engine::Unsupported(
        "the engine does not run a file with several Catalyst programs; extract one");
  for (model::Module &module : found) {
    Image image(module, addressBits, modules.size());
    variables.insert(variables.end(), image.sections.begin(), image.sections.end());
    const LoadedModule &loaded = modules.emplace_back(std::move(module), std::move(image));
    for (const model::Function &function : loaded.module.functions)
      if (function.kernel && kernels.try_emplace(function.name, loaded, function).second)
        signatures.push_back(signatureOf(loaded.module, function));
  }
}

bool AmdFrontEnd::adaptTo(const launch::Launch &launch) {
  auto found = kernels.find(launch.kernel);
  if (found == kernels.end() ||
      !hasOpenSignature(found->second.module.module, found->second.function))
    return false;
  *std::ranges::find(signatures, launch.kernel, &engine::Signature::name) =
      signatureOf(found->second.module.module, found->second.function, &launch);
  found->second.loaded = nullptr;
  return true;
}

std::shared_ptr<const LoadedKernel> AmdFrontEnd::load(const engine::Signature &signature) const {
  const Entry &entry = kernels.at(signature.name);
  for (const engine::Parameter &parameter : signature.parameters)
    if (parameter.kind != engine::Parameter::Kind::Value &&
        parameter.kind != engine::Parameter::Kind::Pointer)
      throw engine::Unsupported(
          fmt::format("the engine does not support images and samplers in machine code: `{}`",
                      parameter.declaration));
  if (!entry.loaded)
    entry.loaded = std::make_shared<LoadedKernel>(entry.module, entry.function, signature);
  return entry.loaded;
}

engine::Kernel AmdFrontEnd::compile(const engine::Signature &signature,
                                    const engine::Variant &variant,
                                    const engine::DebugPass *debugPass) const {
  std::shared_ptr<const LoadedKernel> loaded = load(signature);
  engine::Kernel kernel{
      describeKernel(*loaded, signature, variables, fileName, assembly ? &*assembly : nullptr),
      variant};
  if (variant.profile) {
    kernel.code = makeCountedCode(loaded, kernel);
  } else {
    auto code = std::make_unique<WaveCode>(loaded, variant);
    if (debugPass)
      debuggee().attach(*code, kernel.info, static_cast<const engine::SteppingPass &>(*debugPass));
    kernel.code = std::move(code);
  }
  kernel.variant.optimize = true;
  // Waves always run in rows, so all that the quick form adds is its race check.
  if (variant.rowLanes != 0 && (!variant.tagsRaces || kernel.info.waitsForGroups))
    kernel.code.reset();
  else if (variant.rowLanes != 0)
    prepareScreen(kernel.info, variant.localSize);
  return kernel;
}

AmdDebuggee &AmdFrontEnd::debuggee() const {
  return listing ? *listing : listing.emplace(modules, fileName, assembly ? &*assembly : nullptr);
}

std::optional<std::string_view> AmdFrontEnd::sourceText(std::string_view name) const {
  for (const model::SourceFile &file :
       assembly ? std::span(assembly->files) : std::span<const model::SourceFile>())
    if (file.path == name)
      return file.text;
  return std::nullopt;
}

} // namespace kloupe::amd

namespace kloupe::engine {

std::unique_ptr<FrontEnd> loadAmd(const launch::Program &program) {
  const std::string name = program.binaryName.empty() ? "binary" : program.binaryName;
  model::Part file = model::Part::of(name, Bytes::own(program.binary));
  std::optional<assemble::Runnable> assembly;
  try {
    if (assemble::isRunnableText(file)) {
      assembly = assemble::assembleToRun(name, file.load(), program.arch);
      file = model::Part::of(name, assembly->container);
    }
  } catch (const assemble::SourceError &error) {
    throw BuildFailure(error.what());
  }
  std::vector<model::Module> modules = amd::findModules(file, program.arch);
  if (modules.empty())
    return nullptr;
  return std::make_unique<amd::AmdFrontEnd>(name, std::move(modules), std::move(assembly));
}

bool holdsAmdCode(const Bytes &file) {
  const model::Part part = model::Part::of("", file);
  return assemble::isRunnableText(part) || !amd::gpusOf(part).empty();
}

std::optional<AmdWork> amdWorkOf(const FrontEnd &frontEnd, const Signature &kernel) {
  const auto *own = dynamic_cast<const amd::AmdFrontEnd *>(&frontEnd);
  if (!own)
    return std::nullopt;
  const std::shared_ptr<const amd::LoadedKernel> loaded = own->load(kernel);
  return AmdWork{loaded->target.arch, loaded->executed};
}

} // namespace kloupe::engine
