#include "cli/compiling/sources.h"

#include "compile/output/build_log.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <unistd.h>

#include <cstdio>

namespace kloupe::cli {
namespace {

void print(const std::string &text) {
  std::fputs((wantsColour(STDERR_FILENO) ? compile::colouredLog(text) : text).c_str(), stderr);
}

/// A driver has accepted a capture's options, and a stored file must not run arbitrary ones.
void relaxStoredOptions(compile::Options &options, const compile::Options &typed) {
  const size_t stored = options.diagnostics.size() - typed.diagnostics.size();
  for (compile::Diagnostic &each : std::span(options.diagnostics).first(stored))
    if (each.severity == compile::Severity::Error)
      each = compile::Diagnostic::plain(compile::Severity::Warning, each.message);
  if (options.rawClangArguments != typed.rawClangArguments ||
      options.rawLlvmArguments != typed.rawLlvmArguments || options.saveTemps != typed.saveTemps)
    options.diagnostics.push_back(compile::Diagnostic::plain(
        compile::Severity::Note,
        "the launch's -Xclang, -mllvm and -save-temps are left out; give them in --options"));
  options.rawClangArguments = typed.rawClangArguments;
  options.rawLlvmArguments = typed.rawLlvmArguments;
  options.saveTemps = typed.saveTemps;
}

} // namespace

void CompilerFlags::declare(Arguments &arguments) {
  arguments.option("--options", "STRING", &strings, "The options of clBuildProgram");
  arguments.option("-I", "DIR", &folders, "Look for included files here");
  arguments.option("-D", "NAME[=VALUE]", &macros, "Define a macro");
}

std::vector<std::string> CompilerFlags::words() const {
  std::vector<std::string> result;
  for (const std::string &folder : folders)
    result.insert(result.end(), {"-I", folder});
  for (const std::string &macro : macros)
    result.insert(result.end(), {"-D", macro});
  for (const std::string &level : levels)
    result.push_back("-O" + level);
  return result;
}

compile::Options CompilerFlags::parse(const std::string &earlier) const {
  return compile::parseOptions(earlier + ' ' + join(strings, " "), words());
}

bool isLaunch(const model::Part &file) {
  const Bytes bytes = file.load();
  return compile::isSourceText(file) &&
         withContext(file.name, [&] { return trim(plainText(bytes.text())).starts_with('{'); });
}

std::vector<compile::Request> unitsOfLaunch(const launch::Program &program,
                                            const CompilerFlags &flags) {
  std::vector<compile::Request> units;
  for (const launch::Unit &stored : program.units) {
    // Not sealed: for another GPU, a source may include files that the capture does not hold.
    compile::Request unit{.directory = stored.directory, .options = flags.parse(stored.options)};
    for (const launch::SourceFile &file : stored.sources)
      unit.sources.push_back({file.name, file.text});
    for (const launch::SourceFile &file : stored.headers)
      unit.headers.push_back({file.name, file.text});
    relaxStoredOptions(unit.options, flags.parse());
    units.push_back(std::move(unit));
  }
  return units;
}

std::vector<model::Part> readParts(std::span<const std::string> paths) {
  std::vector<model::Part> files;
  for (const std::string &path : paths)
    files.push_back(model::Part::of(path, readFile(path)));
  return files;
}

compile::Request makeCheckedProgram(std::span<const model::Part> files, compile::Options options) {
  compile::Request program = compile::makeProgram(files, std::move(options));
  printLog(program.options.diagnostics);
  if (hasErrors(program.options.diagnostics))
    fail("--options is wrong");
  return program;
}

compile::Target selectOneTarget(const std::string &arch) {
  std::vector<compile::Target> targets = compile::selectTargets(arch);
  if (targets.size() != 1)
    fail("'{}' stands for {} targets; name one ('kloupe build' takes several)", arch,
         targets.size());
  return std::move(targets.front());
}

void printLog(std::span<const compile::Diagnostic> diagnostics) { print(logText(diagnostics)); }

void printLog(std::span<const compile::SharedDiagnostic> diagnostics, size_t targetCount) {
  print(logText(diagnostics, targetCount));
}

} // namespace kloupe::cli
