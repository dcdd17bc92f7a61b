// Compressed parts of containers.
#pragma once

#include "support/bytes.h"

namespace kloupe::formats {

enum class Compression : uint8_t { Zlib, Zstd, Lz4 };

/// "zlib", "zstd" or "LZ4".
std::string_view nameOf(Compression method);

/// Fails unless `packed` gives exactly the `size` bytes that its container claims. Memory is
/// touched only as the data fills it, so a false claim costs nothing.
Bytes unpack(Compression method, const Bytes &packed, uint64_t size);

} // namespace kloupe::formats
