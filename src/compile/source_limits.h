// Bounds on what a source can make Clang do. Clang itself has none on macro expansion, and
// overflows its stack on deep nesting. It also cannot be told to stop, and no exception may cross
// it, so it runs on a stack of its own, which is abandoned when a limit is passed.
#pragma once

#include "compile/diagnostic.h"

#include <optional>

namespace clang {
class CompilerInstance;
class FrontendAction;
} // namespace clang

namespace kloupe::compile {

struct LimitedRun {
  bool succeeded = false;
  /// If set, Clang was stopped halfway, and the compiler must be leaked rather than destroyed.
  std::optional<Diagnostic> refusal;
};

LimitedRun runWithinLimits(clang::CompilerInstance &compiler, clang::FrontendAction &action);

/// For the rest of this process, which must have no other thread.
void liftSourceLimits();
bool sourceLimitsApply();

} // namespace kloupe::compile
