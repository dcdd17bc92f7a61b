// The names that --arch takes.
#pragma once

#include "model/module.h"

#include <string>
#include <string_view>

namespace kloupe::formats {

/// LLVM's name for an AMD GPU under any of its names, or for a card. Other names are only put in
/// lower case.
std::string canonicalArch(std::string_view name);

/// The instruction set of a host processor under any of its names; Unknown for other names.
model::Isa hostIsa(std::string_view name);
/// LLVM's target triple for the instruction set of a host processor.
const char *hostTriple(model::Isa isa);

/// Whether a user who asks for `wanted` means code for `arch`. An empty name matches any.
/// "sm_90" also selects "sm_90a".
bool archSelects(std::string_view wanted, std::string_view arch);

} // namespace kloupe::formats
