// Code that comes as text, PTX and listings, in one form however it was saved or pasted.
#pragma once

#include "support/bytes.h"

namespace kloupe::formats {

constexpr std::string_view noBreakSpace = "\xc2\xa0";

/// `file` with LF line ends, no byte-order mark, and a space for each no-break space. Lines keep
/// their numbers. It is copied only if it has to be. Fails on UTF-16.
Bytes cleanText(const Bytes &file);

/// For a probe: the same of at most `count` bytes before the first NUL. Empty for UTF-16.
Bytes cleanHead(const Bytes &file, size_t count);

} // namespace kloupe::formats
