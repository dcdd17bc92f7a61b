// Finds the file that a program binary was loaded from, so that the user can be told what to
// remove.
#pragma once

#include <cstdint>
#include <span>

namespace kloupe::layer {

/// Looks where applications keep their caches, and tells kloupe if a file there has these bytes.
void reportBinaryFile(std::span<const uint8_t> binary);

} // namespace kloupe::layer
