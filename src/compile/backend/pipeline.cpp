#include "compile/backend/pipeline.h"

#include "compile/backend/cubin.h"
#include "compile/backend/library.h"
#include "compile/backend/machine.h"
#include "compile/backend/ptx_math.h"
#include "compile/backend/ptx_printf.h"
#include "compile/backend/spirv.h"
#include "compile/in_process.h"
#include "compile/inline_asm.h"
#include "compile/link.h"
#include "compile/llvm_diagnostics.h"
#include "support/error.h"
#include "support/symbol_marks.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>

#include <cstdlib>

namespace kloupe::compile::backend {
namespace {

/// A non-loaded section of an ELF file, in assembly.
std::string sectionWith(std::string_view name, llvm::StringRef contents) {
  std::string assembly = fmt::format(".pushsection {},\"\",@progbits\n.ascii \"", name);
  llvm::raw_string_ostream out(assembly);
  out.write_escaped(contents) << "\"\n.popsection";
  return assembly;
}

/// LLVM dumps the node that it could not select, with addresses, and then names the function.
std::string shortenFatalError(llvm::StringRef reason) {
  std::string line = reason.split('\n').first.str();
  const llvm::Regex noise(
      "(0x[0-9a-f]{8,}|t[0-9]+): [a-z0-9,]+ = |,? (0x[0-9a-f]{8,}|t[0-9]+)(,.*)?$|, !tbaa ![0-9]+");
  while (noise.match(line))
    line = noise.sub("", line);
  const llvm::StringRef function = reason.rsplit("In function: ").second.trim();
  return fmt::format("LLVM's back end failed{}: {}",
                     function.empty() ? "" : " in '" + function.str() + "'", line);
}

/// They hold for the rest of the process.
void applyLlvmOptions(const std::vector<std::string> &options) {
  if (options.empty())
    return;
  std::vector<const char *> words = {"-mllvm"};
  for (const std::string &option : options)
    words.push_back(option.c_str());
  std::string problem;
  llvm::raw_string_ostream out(problem);
  if (!llvm::cl::ParseCommandLineOptions(int(words.size()), words.data(), "", &out))
    fail("{}", llvm::StringRef(problem).split('\n').first.split("  Try:").first.str());
}

/// Has `unit` read each of `files` with the register names in its asm statements escaped.
void escapeAsm(Request &unit, const std::vector<SourceFile> &files) {
  for (SourceFile &source : unit.sources)
    source.text = escapeRegisterNames(source.text);
  for (const SourceFile &file : files)
    if (std::string text = escapeRegisterNames(file.text); text != file.text)
      unit.headers.insert(unit.headers.begin(), {file.name, std::move(text)});
}

class Pipeline {
public:
  Pipeline(const BuildRequest &request, const Target &target,
           const std::function<void(Build &)> &publish)
      : request(request), options(request.program.options), target(target), publish(publish),
        build{.target = target} {}

  void run() {
    llvm::install_fatal_error_handler(onFatalError, this);
    try {
      if (options.cuda && target.kind != TargetKind::Nvptx)
        fail("CUDA sources build only for NVIDIA targets");
      applyLlvmOptions(options.rawLlvmArguments);
      const Machine machine(target, options);
      for (const auto stage :
           {&Pipeline::compile, &Pipeline::link, &Pipeline::optimize, &Pipeline::generate}) {
        if (build.succeeded()) {
          (this->*stage)(machine);
          publish(build);
        }
      }
    } catch (const Error &error) {
      build.diagnostics.push_back(Diagnostic::plain(Severity::Error, error.what()));
      publish(build);
    }
  }

private:
  static void onFatalError(void *self, const char *reason, bool) {
    auto &pipeline = *static_cast<Pipeline *>(self);
    pipeline.build.diagnostics.push_back(
        Diagnostic::plain(Severity::Error, shortenFatalError(reason)));
    pipeline.publish(pipeline.build);
    std::_Exit(1);
  }

  void report(Severity severity, std::string message) {
    build.diagnostics.push_back(Diagnostic::plain(severity, std::move(message)));
  }

  bool keepsLines() const {
    return (options.debugInfo || request.lineTables) &&
           (target.kind == TargetKind::Amdgcn || target.kind == TargetKind::Nvptx);
  }

  /// The settings that our builtins share with the program.
  Request targetSettings() const {
    Request settings{.device = deviceOf(target)};
    std::vector<std::string> &arguments = settings.clangArguments;
    for (const std::string &feature : featuresOf(target, options))
      arguments.insert(arguments.end(), {"-target-feature", feature});
    if (target.kind == TargetKind::Amdgcn)
      arguments.insert(arguments.end(), {"-pic-level", "2", "-fvisibility=hidden",
                                         "-fapply-global-visibility-to-externs"});
    return settings;
  }

  Request forTarget(Request program) const {
    const Request settings = targetSettings();
    program.device = settings.device;
    std::vector<std::string> &arguments = program.clangArguments;
    arguments.insert(arguments.end(), settings.clangArguments.begin(),
                     settings.clangArguments.end());
    arguments.emplace_back("-fgnu-keywords"); // For `asm`.
    llvm::append_range(program.options.clangArguments, program.options.rawClangArguments);
    // Errors need line numbers even when the code will not keep them. ptxas optimizes only code
    // whose debug information is no more than .loc directives.
    program.options.debugInfo = true;
    if (target.kind == TargetKind::Nvptx)
      arguments.emplace_back("-debug-info-kind=line-directives-only");
    else if (!options.debugInfo || !keepsLines())
      arguments.emplace_back("-debug-info-kind=line-tables-only");
    if (llvm::SmallString<256> here; keepsLines() && !llvm::sys::fs::current_path(here))
      arguments.push_back("-fdebug-compilation-dir=" + std::string(here));
    return program;
  }

  std::vector<Request> units() const {
    const Request program = forTarget(request.program);
    std::vector<Request> each(request.separately ? program.sources.size() : 1, program);
    if (request.separately)
      for (size_t index = 0; index < each.size(); ++index)
        each[index].sources = {program.sources[index]};
    for (const Request &unit : request.linkedUnits)
      each.push_back(forTarget(unit));
    return each;
  }

  void compile(const Machine &) {
    in_process::LastWords lastWords;
    if (request.limited)
      lastWords = [&](const std::vector<Diagnostic> &log) {
        build.diagnostics = log;
        publish(build);
      };
    std::vector<Request> sources = units();
    Compiled compiled = in_process::compileAndLink(sources, context, lastWords);
    if (target.kind == TargetKind::Nvptx && hasCause(compiled.diagnostics, Cause::AsmEscape)) {
      for (Request &unit : sources)
        escapeAsm(unit, compiled.files);
      compiled = in_process::compileAndLink(sources, context, lastWords);
    }
    build.diagnostics = std::move(compiled.diagnostics);
    module = std::move(compiled.module);
    for (const SourceFile &file : compiled.files)
      build.sourceBytes += file.text.size();
    if (options.saveTemps || options.embedSource)
      for (const Request &unit : sources)
        build.preprocessed += in_process::preprocess(unit, LineMarkers::Keep, lastWords).text;
    collecting.emplace(context, build.diagnostics);
  }

  void link(const Machine &machine) {
    for (const llvm::Function &function : *module)
      if (function.hasKernelCallingConv() && !function.isDeclaration())
        build.kernels.push_back(function.getName().str());
    if (build.kernels.empty())
      report(Severity::Warning, "the program has no kernel");
    // The code must not depend on what the source is called.
    module->setSourceFileName("program");
    module->setModuleIdentifier("program");
    if (options.cuda) // Clang has linked libdevice, and the host may name any variable.
      return;

    const bool prints = module->getFunction("printf") != nullptr;
    if (prints && target.kind == TargetKind::Amdgcn) {
      machine.run(*module, "function(sroa,early-cse),amdgpu-printf-runtime-binding");
    } else if (prints && target.kind == TargetKind::Nvptx) {
      machine.run(*module, "function(sroa,early-cse)");
      lowerPrintfForPtx(*module);
    }
    std::vector<llvm::Function *> exported;
    for (llvm::Function &function : *module)
      if (!function.isDeclaration() && (build.kernels.empty() || function.hasKernelCallingConv()))
        exported.push_back(&function);
    linkBuiltins(*module, target, targetSettings());
    if (target.kind == TargetKind::Nvptx)
      lowerNativeMathForPtx(*module);
    internalizeAllBut(exported);
  }

  void internalizeAllBut(const std::vector<llvm::Function *> &exported) {
    for (llvm::GlobalObject &object : module->global_objects()) {
      if (object.isDeclaration() || object.getName().starts_with("llvm.") ||
          llvm::is_contained(exported, &object))
        continue;
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
      object.setComdat(nullptr);
      auto *function = llvm::dyn_cast<llvm::Function>(&object);
      // TeraScale has no calls.
      if (function != nullptr && (function->getName().starts_with(kernelBodyPrefix) ||
                                  target.kind == TargetKind::TeraScale)) {
        function->removeFnAttr(llvm::Attribute::NoInline);
        function->addFnAttr(llvm::Attribute::AlwaysInline);
      }
    }
  }

  std::string passes() const {
    // A driver optimizes SPIR-V itself, and LLVM's optimizer makes types that SPIR-V does not have.
    if (target.kind == TargetKind::Spirv)
      return "always-inline,globaldce,function(sroa,instsimplify,simplifycfg)";
    const unsigned least = target.kind == TargetKind::TeraScale ? 1 : 0;
    return fmt::format("globaldce,default<O{}>,globaldce", std::max(options.optimization, least));
  }

  void optimize(const Machine &machine) {
    machine.run(*module, passes());
    undefined = findUndefined(*module, target);
    // Which builtins become SPIR-V instructions shows only in the back end's output.
    if (target.kind != TargetKind::Spirv)
      for (const auto &[symbol, error] : undefined)
        build.diagnostics.push_back(error);
    if (!keepsLines())
      llvm::StripDebugInfo(*module);
    if (options.saveTemps)
      llvm::raw_string_ostream(build.llvmIr) << *module;
  }

  void embedSections() {
    std::string bitcode;
    if (options.embedLlvmIr) {
      llvm::raw_string_ostream out(bitcode);
      llvm::WriteBitcodeToFile(*module, out);
      module->appendModuleInlineAsm(sectionWith(".llvmir", bitcode));
    }
    if (options.embedSource)
      module->appendModuleInlineAsm(sectionWith(".source", build.preprocessed));
  }

  void takeSpirv(SpirvCode spirv) {
    build.code = std::move(spirv.code);
    for (const std::string &symbol : spirv.imports) {
      if (undefined.contains(symbol))
        build.diagnostics.push_back(undefined.at(symbol));
      else
        report(Severity::Error, fmt::format("the back end left '{}' undefined", symbol));
    }
  }

  void generate(const Machine &machine) {
    const bool isText = target.kind == TargetKind::Nvptx || target.kind == TargetKind::TeraScale;
    if (target.kind == TargetKind::Amdgcn)
      embedSections();
    if (target.kind == TargetKind::Spirv)
      prepareForSpirv(*module);
    build.code = machine.emit(*module, isText ? CodeForm::Text : CodeForm::Object);
    if (!build.succeeded())
      return;
    switch (target.kind) {
    case TargetKind::Amdgcn:
      build.code = linkCodeObject(build.code).text();
      break;
    case TargetKind::TeraScale:
      build.binary = machine.emit(*module, CodeForm::Object);
      break;
    case TargetKind::Nvptx:
      if (request.cubins)
        addCubin(build, request);
      break;
    case TargetKind::Spirv:
      takeSpirv(finishSpirv(build.code));
      break;
    }
  }

  const BuildRequest &request;
  const Options &options;
  const Target &target;
  const std::function<void(Build &)> &publish;
  Build build;
  llvm::LLVMContext context;
  ModulePointer module;
  std::map<std::string, Diagnostic> undefined;
  std::optional<LlvmDiagnostics> collecting;
};

} // namespace

void runPipeline(const BuildRequest &request, const Target &target,
                 const std::function<void(Build &)> &publish) {
  Pipeline(request, target, publish).run();
}

} // namespace kloupe::compile::backend
