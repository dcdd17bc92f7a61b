// Formats that are recognized and named, but not looked into.
#pragma once

#include "formats/format.h"

namespace kloupe::formats {

/// Those with a magic number.
std::span<const Format> namedFormats();
/// Any text. It comes last in the table.
extern const Format textFormat;

} // namespace kloupe::formats
