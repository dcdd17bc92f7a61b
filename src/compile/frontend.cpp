// Runs Clang in a forked child, which a limit or a crash may end at any point. The child takes no
// lock but LLVM's and the C library's, so the parent may have threads that do not use LLVM.
#include "compile/frontend.h"

#include "compile/in_process.h"
#include "compile/session.h"
#include "compile/wire.h"
#include "support/child_tasks.h"
#include "support/text.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

namespace kloupe::compile {
namespace {

using in_process::LastWords;

/// An outcome, with the text or the bitcode that was made.
using Answer = Preprocessed;

Answer inChild(const std::function<Answer(const LastWords &)> &work) {
  const auto task = [&](size_t, const SendToParent &send) {
    send(wire::toBytes(work([&](const std::vector<Diagnostic> &log) {
      send(wire::toBytes(Answer{{.diagnostics = log}}));
    })));
  };
  const ChildResult child = std::move(runChildTasks(1, 1, task).front());
  if (!child.lastMessage.empty())
    return wire::fromBytes<Answer>(child.lastMessage);
  const std::vector<std::string_view> lines = splitLines(trim(child.errors));
  return {{.diagnostics = {Diagnostic::plain(Severity::Error,
                                             fmt::format("Clang {}{}{}", child.status.describe(),
                                                         lines.empty() ? "" : ": ",
                                                         lines.empty() ? "" : lines.front()))}}};
}

/// The reader would verify the whole module, to see whether its debug information is out of date.
void trustDebugInformation() {
  [[maybe_unused]] static const bool once = llvm::cl::getRegisteredOptions()
                                                .lookup("disable-auto-upgrade-debug-info")
                                                ->addOccurrence(0, "", "true");
}

} // namespace

void ModuleDeleter::operator()(llvm::Module *module) const { delete module; }

const SourceFile *Outcome::findFile(std::string_view name) const {
  for (const std::vector<SourceFile> *list : {&renumbered, &files})
    if (const auto found = std::ranges::find(*list, tidyPath(name), &SourceFile::name);
        found != list->end())
      return &*found;
  return nullptr;
}

Compiled compileToModule(const Request &request, llvm::LLVMContext &context) {
  return compileAndLink({&request, 1}, context);
}

Compiled compileAndLink(std::span<const Request> units, llvm::LLVMContext &context) {
  return readCompiled(compileToBytes(units), context);
}

std::string inputsOf(std::span<const Request> units) {
  wire::StringSink inputs;
  for (const Request &unit : units) {
    if (!unit.sealed || unit.directory.empty())
      return {};
    wire::encode(inputs, argumentsFor(unit));
    wire::encode(inputs, unit.directory);
    wire::encode(inputs, unit.sources);
    wire::encode(inputs, unit.headers);
    wire::encode(inputs, unit.onlyWhatKernelsCall);
  }
  const llvm::StringRef text = inputs.bytes;
  return text.contains("__DATE__") || text.contains("__TIME") ? "" : std::move(inputs.bytes);
}

std::string compileToBytes(std::span<const Request> units) {
  return wire::toBytes(inChild([&](const LastWords &lastWords) {
    llvm::LLVMContext &context = *new llvm::LLVMContext; // The child ends next.
    Compiled compiled = in_process::compileAndLink(units, context, lastWords);
    std::string bitcode;
    llvm::raw_string_ostream out(bitcode);
    if (const llvm::Module *module = compiled.module.release())
      llvm::WriteBitcodeToFile(*module, out, /*ShouldPreserveUseListOrder=*/true);
    return Answer{std::move<Outcome &>(compiled), std::move(bitcode)};
  }));
}

Compiled readCompiled(std::string_view bytes, llvm::LLVMContext &context) {
  auto answer = wire::fromBytes<Answer>(bytes);
  const std::string bitcode = std::move(answer.text);
  Compiled result{std::move<Outcome &>(answer), nullptr};
  if (!result.succeeded())
    return result;
  trustDebugInformation();
  if (auto module = llvm::parseBitcodeFile({bitcode, "program"}, context))
    result.module.reset(module->release());
  else
    result.diagnostics.push_back(Diagnostic::plain(
        Severity::Error, "Clang has made invalid code: " + llvm::toString(module.takeError())));
  return result;
}

Preprocessed preprocess(const Request &request, LineMarkers markers) {
  return inChild([&](const LastWords &lastWords) {
    return in_process::preprocess(request, markers, lastWords);
  });
}

Outcome checkSyntax(const Request &request) {
  return inChild([&](const LastWords &lastWords) {
    return Answer{in_process::checkSyntax(request, lastWords)};
  });
}

Outcome runClang(const Request &request, std::vector<std::string> arguments,
                 clang::FrontendAction &action) {
  Answer trial = inChild([&](const LastWords &lastWords) {
    return Answer{in_process::runClang(request, arguments, action, lastWords)};
  });
  if (!trial.succeeded())
    return std::move<Outcome &>(trial);
  return in_process::runClang(request, std::move(arguments), action, in_process::noLimits);
}

} // namespace kloupe::compile
