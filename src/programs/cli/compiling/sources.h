// What the commands that compile OpenCL C have in common: reading sources and showing the log.
#pragma once

#include "compile/build.h"
#include "model/part.h"
#include "render/json.h"

namespace kloupe::cli {

std::vector<model::Part> readParts(std::span<const std::string> paths);

/// Whether a file holds text in no format that kloupe reads, and so may be a source.
bool isSourceText(const model::Part &file);

/// Fails, naming the file, if it is not text or is UTF-16.
compile::SourceFile sourceOf(const model::Part &file);

/// The program made of `files` under a clBuildProgram string. Errors in the options stay in its
/// `options.diagnostics`.
compile::Request makeProgram(std::span<const model::Part> files, std::string_view options);

/// The same, but the log of the options is printed, and an error in them fails.
compile::Request makeCheckedProgram(std::span<const model::Part> files, std::string_view options);

/// Fails unless `arch` stands for exactly one.
compile::Target selectOneTarget(const std::string &arch);

/// Prints to standard error.
void printLog(std::span<const compile::Diagnostic> diagnostics);
/// The same, naming the targets of each diagnostic that not all of `targetCount` share.
void printLog(std::span<const compile::SharedDiagnostic> diagnostics, size_t targetCount);

/// The field "diagnostics".
void writeLogJson(render::Json &json, std::span<const compile::SharedDiagnostic> diagnostics);

} // namespace kloupe::cli
