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

analysis::FunctionAnalysis AnalysedModule::analyse(const model::Function &function,
                                                   analysis::Code code) const {
  return withContext(module.name + ": " + function.name,
                     [&] { return analysis::FunctionAnalysis(module, function, code); });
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
}

void AnalysedInput::forEachAnalysed(const model::Part &root,
                                    const std::function<void(AnalysedModule &)> &visit) const {
  Input everything = *this;
  everything.kernel.clear();
  UndecodedModules undecoded;
  bool any = false;
  everything.forEachModule(root, [&](model::Module &module) {
    model::Module chosen;
    if (!kernel.empty()) {
      chosen.functions = module.functions;
      selectFunctions(chosen);
      if (chosen.functions.empty())
        return;
    }
    std::unique_ptr<isa::Decoder> decoder;
    try {
      decoder = isa::makeDecoder(module, {.diagnostics = messages()});
    } catch (const Error &error) {
      return undecoded.add(module, error);
    }
    any = true;
    AnalysedModule analysed{module, kernel.empty() ? module.functions : chosen.functions, *decoder,
                            render::SourceTexts(module, sourceFolders.beside(path), messages())};
    visit(analysed);
  });
  undecoded.report(any, Severity::Damage);
  if (!any) // --kernel matches nothing, and this fails with the names that there are.
    forEachModule(root, [](model::Module &) {});
}

} // namespace kloupe::cli
