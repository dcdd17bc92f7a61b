// The variables, scopes and inlined calls that the DWARF of compiled code describes.
#pragma once

#include "debug/symbols.h"

#include <functional>

namespace kloupe::debug {

/// A function, an inlined call or a block.
struct DwarfScope {
  std::optional<uint32_t> parent; ///< None for a function.
  bool isCall = false;
  std::string name;
  uint32_t callLine = 0;
  std::vector<Variable> variables;
  const Type *returns = nullptr; ///< Only for a function.
};

struct DwarfScopes {
  std::vector<DwarfScope> scopes;                     ///< Each after its parent.
  std::vector<std::optional<uint32_t>> ofInstruction; ///< The innermost, by number in the module.
  std::vector<Variable> globals;
};

/// The register or variable of this name, as an instruction of the module sees it; or null.
using NameFinder = std::function<const Variable *(std::string_view name, uint32_t instruction)>;

/// The module has `count` instructions, from `first` on in Symbols::instructions. A variable whose
/// place cannot be followed gets no home.
DwarfScopes readDwarf(const engine::CodeModule &module, uint32_t first, uint32_t count,
                      Types &types, const NameFinder &find);

} // namespace kloupe::debug
