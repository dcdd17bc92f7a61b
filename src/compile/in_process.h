// Clang in the calling process: for a child process, and for sources that are known to be harmless.
#pragma once

#include "compile/frontend.h"

#include <functional>

namespace clang {
class FrontendAction;
}

namespace kloupe::compile::in_process {

/// Receives the log of a source that has passed a limit, just before the process ends.
using LastWords = std::function<void(const std::vector<Diagnostic> &)>;
inline const LastWords noLimits;

Outcome runClang(const Request &request, std::vector<std::string> arguments,
                 clang::FrontendAction &action, const LastWords &lastWords);
Compiled compileAndLink(std::span<const Request> units, llvm::LLVMContext &context,
                        const LastWords &lastWords);
Preprocessed preprocess(const Request &request, LineMarkers markers, const LastWords &lastWords);
Outcome checkSyntax(const Request &request, const LastWords &lastWords);

} // namespace kloupe::compile::in_process
