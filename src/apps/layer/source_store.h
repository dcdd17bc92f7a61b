// Applications cache program binaries, and on later runs never show the source. So whenever one
// reads a binary, its source is kept in the user's cache folder under the binary's hash.
#pragma once

#include "launch/program.h"

#include <span>

namespace kloupe::layer {

void rememberSource(std::span<const uint8_t> binary, const launch::Program &program);
/// Nothing if the entry is missing or damaged.
std::optional<launch::Program> recallSource(std::span<const uint8_t> binary);

} // namespace kloupe::layer
