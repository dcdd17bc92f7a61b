// Where compiled code can stop: a site for each instruction, and one for each call that it was
// inlined at.
#pragma once

#include "debug/code/dwarf.h"

namespace kloupe::debug {

struct ModuleLines {
  std::vector<uint32_t>
      files; ///< For each of the module's source files, its index in Symbols::files.
  std::vector<bool> isToolkit; ///< Likewise.
  uint32_t firstInstruction = 0;
  DwarfScopes dwarf;
};

/// Adds the sites of the function at `index`, whose instructions are listed already, and a function
/// for each call that was inlined into it.
void addSites(Symbols &symbols, uint32_t index, const engine::CodeFunction &code,
              const ModuleLines &lines);

/// "ns::weigh<float>" for a mangled name, without its parameters or its result.
std::string functionName(std::string_view symbol);

} // namespace kloupe::debug
