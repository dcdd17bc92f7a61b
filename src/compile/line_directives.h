// The files that #line directives speak of, put together again from the text that was compiled.
#pragma once

#include "compile/frontend.h"

namespace clang {
class SourceManager;
}

namespace kloupe::compile {

/// Each line stands under the name and at the number that debug information gives it. A number that
/// no line has, or that two different lines have, is left empty.
std::vector<SourceFile> renumberedFiles(const clang::SourceManager &sources);

} // namespace kloupe::compile
