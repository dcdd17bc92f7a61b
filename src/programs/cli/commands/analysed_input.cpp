#include "cli/commands/analysed_input.h"

#include "cli/messages.h"
#include "support/error.h"

namespace kloupe::cli {

void SourceFolders::declare(Arguments &arguments) {
  arguments.option("--source-dir", "DIR", &named, "Where to look for source files that have moved");
}

std::vector<std::string> SourceFolders::beside(const std::string &inputPath) const {
  std::vector<std::string> folders = named;
  size_t slash = inputPath.rfind('/');
  folders.push_back(slash == std::string::npos ? "." : inputPath.substr(0, slash));
  return folders;
}

void ShapeOptions::declare(Arguments &arguments) {
  arguments.option("--group-size", "N", &groupSize,
                   "For occupancy: the work-items in a group, or threads in a block");
  arguments.option("--dynamic-local", "BYTES", &dynamicLocalBytes,
                   "For occupancy: the local (shared) memory that a launch adds");
}

analysis::LaunchShape ShapeOptions::value() const {
  if (groupSize && (*groupSize == 0 || *groupSize > 1024))
    fail("--group-size takes a number from 1 to 1024");
  if (dynamicLocalBytes > uint64_t{1} << 30)
    fail("--dynamic-local takes at most 1 GiB");
  return {groupSize, dynamicLocalBytes.value_or(0)};
}

analysis::FunctionAnalysis AnalysedModule::analyse(const model::Function &function,
                                                   analysis::Code code) const {
  return withContext(module.name + ": " + function.name,
                     [&] { return analysis::FunctionAnalysis(module, function, code, shape); });
}

void AnalysedModule::forEachFunction(
    const std::function<void(const analysis::FunctionAnalysis &)> &visit) const {
  for (const model::Function &function : selected) {
    std::vector<model::Instruction> code = decoder.decodeAll(function);
    visit(analyse(function, code));
  }
}

analysis::CallGraph AnalysedModule::callGraph() const {
  return {selected, module.functions, [&](const model::Function &function) {
            std::vector<model::Instruction> code = decoder.decodeAll(function);
            code.resize(analysis::withoutPadding(code).size());
            return code;
          }};
}

void AnalysedInput::declareAll(Arguments &arguments) {
  declare(arguments);
  sourceFolders.declare(arguments);
  shape.declare(arguments);
}

void AnalysedInput::forEachAnalysed(const model::Part &root,
                                    const std::function<void(AnalysedModule &)> &visit) const {
  UndecodedModules undecoded;
  bool any = false;
  forEachWholeModule(root, [&](model::Module &module) {
    model::Module chosen;
    if (!kernel.empty()) {
      chosen = module;
      selectFunctions(chosen);
    }
    // nvdisasm lists all functions of the module that it is given, at once.
    bool decodesChosen = !kernel.empty() && module.isa == model::Isa::Sass;
    std::unique_ptr<isa::Decoder> decoder;
    try {
      decoder = isa::makeDecoder(
          decodesChosen ? chosen : module,
          {.diagnostics = messages(), .operands = analysis::Spills::needsOperands(module)});
    } catch (const Error &error) {
      return undecoded.add(module, error);
    }
    any = true;
    AnalysedModule analysed{module, kernel.empty() ? module.functions : chosen.functions, *decoder,
                            render::SourceTexts(module, sourceFolders.beside(path), messages()),
                            shape.value()};
    visit(analysed);
  });
  undecoded.report(any, Severity::Damage);
}

} // namespace kloupe::cli
