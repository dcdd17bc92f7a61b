// Bare machine code, for the processor that the user names.
#pragma once

#include "formats/format.h"

namespace kloupe::formats {

/// Never probed: the user asks for it.
extern const Format rawFormat;

} // namespace kloupe::formats
