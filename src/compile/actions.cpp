// What Clang is asked to do with a source: make a module, preprocess, or only check.
#include "compile/in_process.h"

#include "compile/called_functions.h"
#include "compile/llvm_diagnostics.h"
#include "compile/session.h"

#include <clang/AST/ASTContext.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

namespace kloupe::compile::in_process {
namespace {

class PreprocessAction final : public clang::PreprocessorFrontendAction {
public:
  std::string text;

private:
  void ExecuteAction() override {
    clang::PreprocessorOutputOptions options;
    options.ShowCPP = true;
    options.UseLineDirectives = true;
    llvm::raw_string_ostream out(text);
    clang::DoPrintPreprocessedInput(getCompilerInstance().getPreprocessor(), &out, options);
  }
};

/// Code generation spells out each initial value, so `char text[1 << 31] = "a"` must not reach it.
class InitializerLimit final : public clang::ASTConsumer {
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl *declaration : group)
      add(*declaration);
    return true;
  }

  void add(const clang::Decl &declaration) {
    constexpr uint64_t mostMebibytes = 256;
    if (const auto *scope = llvm::dyn_cast<clang::DeclContext>(&declaration))
      for (const clang::Decl *inner : scope->noload_decls())
        add(*inner);
    const auto *variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
    if (variable == nullptr || !variable->hasInit() || variable->isInvalidDecl() ||
        variable->isTemplated() || total > mostMebibytes << 20)
      return;
    const clang::ASTContext &ast = variable->getASTContext();
    total += ast.getTypeSizeInCharsIfKnown(variable->getType())
                 .value_or(clang::CharUnits())
                 .getQuantity();
    if (clang::DiagnosticsEngine &log = ast.getDiagnostics(); total > mostMebibytes << 20)
      log.Report(variable->getLocation(),
                 log.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                     "variables with initial values take more than %0 MiB"))
          << mostMebibytes;
  }

  uint64_t total = 0;
};

class EmitAction final : public clang::EmitLLVMOnlyAction {
public:
  EmitAction(const Request &request, llvm::LLVMContext &context, bool limited)
      : EmitLLVMOnlyAction(&context), request(request), limited(limited) {}

private:
  const Request &request;
  bool limited;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    if (limited)
      consumers.push_back(std::make_unique<InitializerLimit>());
    consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
    if (!consumers.back())
      return nullptr;
    if (request.onlyWhatKernelsCall && !compiler.getLangOpts().CPlusPlus)
      return withoutUncalledFunctions(std::move(consumers));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

/// Keeps the lines that come from the user's files.
std::string usersLines(llvm::StringRef text, LineMarkers markers) {
  std::string result;
  bool keep = true;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const bool isMarker = line.starts_with("#line ");
    if (isMarker) {
      const llvm::StringRef name = line.split('"').second.rsplit('"').first;
      keep = !name.starts_with("<") && !name.starts_with(builtinDirectory) &&
             !name.ends_with(joiningFileName);
    }
    if (keep && (markers == LineMarkers::Keep || (!isMarker && !line.trim().empty())))
      result.append(line).push_back('\n');
  }
  return result;
}

/// In C99 an `inline` function has no definition of its own, yet no driver ever misses one.
void defineInlineFunctions(llvm::Module &module) {
  for (llvm::Function &function : module) {
    if (function.hasAvailableExternallyLinkage())
      function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
  }
}

Compiled compileUnit(const Request &request, llvm::LLVMContext &context,
                     const LastWords &lastWords) {
  EmitAction action(request, context, lastWords != nullptr);
  Compiled result{runClang(request, argumentsFor(request), action, lastWords), nullptr};
  if (result.succeeded()) {
    result.module.reset(action.takeModule().release());
    defineInlineFunctions(*result.module);
  }
  return result;
}

} // namespace

Compiled compileAndLink(std::span<const Request> units, llvm::LLVMContext &context,
                        const LastWords &lastWords) {
  Compiled program = compileUnit(units.front(), context, lastWords);
  for (const Request &request : units.subspan(1)) {
    Compiled unit = compileUnit(request, context, lastWords);
    std::ranges::move(unit.diagnostics, std::back_inserter(program.diagnostics));
    for (SourceFile &file : unit.files) {
      if (std::ranges::find(program.files, file.name, &SourceFile::name) == program.files.end())
        program.files.push_back(std::move(file));
    }
    std::ranges::move(unit.renumbered, std::back_inserter(program.renumbered));
    if (program.succeeded()) {
      const LlvmDiagnostics collecting(context, program.diagnostics);
      llvm::Linker::linkModules(*program.module,
                                std::unique_ptr<llvm::Module>(unit.module.release()));
    }
  }
  if (!program.succeeded())
    program.module.reset();
  return program;
}

Preprocessed preprocess(const Request &request, LineMarkers markers, const LastWords &lastWords) {
  PreprocessAction action;
  Outcome outcome = runClang(request, argumentsFor(request), action, lastWords);
  return {std::move(outcome), usersLines(action.text, markers)};
}

Outcome checkSyntax(const Request &request, const LastWords &lastWords) {
  clang::SyntaxOnlyAction action;
  return runClang(request, argumentsFor(request), action, lastWords);
}

} // namespace kloupe::compile::in_process
