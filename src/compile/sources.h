// From a user's files to a program.
#pragma once

#include "compile/frontend.h"
#include "model/part.h"

namespace kloupe::compile {

/// Whether a file holds text in no format that kloupe reads, and so may be a source.
bool isSourceText(const model::Part &file);

/// Fails, naming the file, if it is not text or is UTF-16.
SourceFile sourceOf(const model::Part &file);

/// The program made of `files`, in the language of the first. Remarks on the options are added to
/// its `options.diagnostics`.
Request makeProgram(std::span<const model::Part> files, Options options);

} // namespace kloupe::compile
