// DWARF line tables and inlined calls, for any ELF, COFF or Mach-O file: AMD's code objects too.
#pragma once

#include "model/module.h"
#include "support/diagnostics.h"

namespace kloupe::formats::host {

/// Fills in `lines` of each function, and the module's `sourceFiles`. Each function's `code` must
/// be a slice of `file`: that is how its section is found. Rows count from Function::address.
void addDwarfLines(const Bytes &file, model::Module &module, const Diagnostics &diagnostics,
                   const std::function<bool(const std::string &)> &wantsFunction = {});

/// Fails on what LLVM's DWARF reader would crash on or trust too far: broken tables of relocations,
/// and compressed sections that claim more than the file may unpack to.
void checkDwarfInput(const Bytes &file);

/// A run of code that one source file gave.
struct UnitRange {
  uint64_t start = 0;
  uint64_t end = 0;
  std::string name;
};

/// For a linked file, by address. Units that cannot be read are left out.
std::vector<UnitRange> readUnitRanges(const Bytes &file);

} // namespace kloupe::formats::host
