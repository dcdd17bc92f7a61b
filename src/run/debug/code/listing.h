// The symbols of compiled code, from what its front end lists.
#pragma once

#include "debug/symbols.h"

namespace kloupe::debug {

std::unique_ptr<Symbols> readCode(const engine::Debuggee &debuggee);

/// "tile" for "_ZZ1kE4tile". Any other name stays.
std::string variableName(std::string_view symbol);

/// Whether it is the text that stands in for a binary, with one instruction on each line.
bool isListing(const SourceFile &file);

/// "blur.cu:12", or the address of an instruction that has no line.
std::string describeSite(const Symbols &symbols, uint32_t site);

} // namespace kloupe::debug
