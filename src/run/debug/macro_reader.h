// LLVM's debug information for macros, to our own.
#pragma once

#include "debug/symbols.h"

namespace llvm {
class Module;
}

namespace kloupe::debug {

void readMacros(const llvm::Module &module, Symbols &symbols);

} // namespace kloupe::debug
