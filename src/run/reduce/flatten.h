// Preprocessing that leaves one text which any vendor's compiler can take.
#pragma once

#include "compile/frontend.h"
#include "reduce/source.h"

namespace kloupe::reduce {

/// Includes, conditions and the user's macros are resolved. Comments and pragmas stay, and so do
/// the macros of OpenCL C itself, such as CLK_LOCAL_MEM_FENCE, whose values differ by vendor.
/// Adds the files that were read to `files`, each once.
std::vector<Token> flatten(const compile::Request &request,
                           std::vector<compile::SourceFile> &files);

} // namespace kloupe::reduce
