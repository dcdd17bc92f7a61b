// Writes the host's side of a kernel's types.
#pragma once

#include "compile/layout/types.h"

namespace kloupe::compile::layout {

/// A header for C11 and C++11 that declares each reached record with the device's layout and
/// asserts every size and offset. It needs only the standard's freestanding headers.
std::string emitHostHeader(const Types &device);

} // namespace kloupe::compile::layout
