// Bounds on what a source can make Clang do. Clang itself has none on macro expansion, and
// overflows its stack on deep nesting. It cannot be told to stop, and no exception may cross it, so
// a limit ends the process. Each bound is a count, and so the same on every machine.
#pragma once

#include "compile/diagnostic.h"

#include <functional>

namespace clang {
class CompilerInstance;
class FrontendAction;
} // namespace clang

namespace kloupe::compile {

/// Whether the action succeeded. Past a limit, `refuse` gets the error and then the process ends.
/// Without `refuse` there are no limits.
bool runWithinLimits(clang::CompilerInstance &compiler, clang::FrontendAction &action,
                     const std::function<void(Diagnostic)> &refuse);

} // namespace kloupe::compile
