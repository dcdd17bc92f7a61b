// What the commands that compile OpenCL C have in common: reading sources and showing the log.
#pragma once

#include "cli/command.h"
#include "compile/build.h"
#include "compile/sources.h"
#include "launch/program.h"

namespace kloupe::cli {

std::vector<model::Part> readParts(std::span<const std::string> paths);

/// --options, and the options that may also stand on the command line by themselves.
struct CompilerFlags {
  std::vector<std::string> strings;
  std::vector<std::string> folders;
  std::vector<std::string> macros;
  std::vector<std::string> levels; ///< Of -O, which only `build` declares.

  void declare(Arguments &arguments);
  /// All but `strings`.
  std::vector<std::string> words() const;
  /// They follow the option string `earlier`.
  compile::Options parse(const std::string &earlier = "") const;
};

/// No source starts with a brace, and every launch file does.
bool isLaunch(const model::Part &file);
std::vector<compile::Request> unitsOfLaunch(const launch::Program &program,
                                            const CompilerFlags &flags);

/// The program made of `files`. The log of the options is printed, and an error in them fails.
compile::Request makeCheckedProgram(std::span<const model::Part> files, compile::Options options);

/// Fails unless `arch` stands for exactly one.
compile::Target selectOneTarget(const std::string &arch);

/// Prints to standard error.
void printLog(std::span<const compile::Diagnostic> diagnostics);
/// The same, naming the targets of each diagnostic that not all of `targetCount` share.
void printLog(std::span<const compile::SharedDiagnostic> diagnostics, size_t targetCount);

} // namespace kloupe::cli
