#include "formats/unpack.h"

#include "support/error.h"
#include "support/limits.h"

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

namespace kloupe::formats {
namespace {

/// More than the method's encoding can reach.
uint64_t bestRatio(Compression method) {
  return method == Compression::Zstd ? 32768 : method == Compression::Zlib ? 1032 : 256;
}

/// Returns how many bytes of `room` were filled.
uint64_t decompress(Compression method, const Bytes &packed, std::span<uint8_t> room) {
  std::string_view problem = "it is no block of that size";
  if (method == Compression::Zstd) {
    size_t result = ZSTD_decompress(room.data(), room.size(), packed.data(), packed.size());
    if (!ZSTD_isError(result))
      return result;
    problem = ZSTD_getErrorName(result);
  } else if (method == Compression::Zlib) {
    uLongf filled = room.size();
    int result = uncompress(room.data(), &filled, packed.data(), packed.size());
    if (result == Z_OK)
      return filled;
    problem = zError(result);
  } else {
    int result =
        LZ4_decompress_safe(packed.text().data(), reinterpret_cast<char *>(room.data()),
                            static_cast<int>(packed.size()), static_cast<int>(room.size()));
    if (result >= 0)
      return result;
  }
  fail("the {} data at offset {:#x} is damaged, or unpacks to more than {} bytes: {}",
       nameOf(method), packed.origin(), room.size(), problem);
}

} // namespace

std::string_view nameOf(Compression method) {
  return method == Compression::Zstd ? "zstd" : method == Compression::Zlib ? "zlib" : "LZ4";
}

Bytes unpack(Compression method, const Bytes &packed, uint64_t size) {
  if (uint64_t larger = std::max(size, packed.size()); larger > limits::unpackedBytes)
    fail("at offset {:#x}: the compressed part has {} bytes, and the limit is {}", packed.origin(),
         larger, limits::unpackedBytes);
  if (size > packed.size() * bestRatio(method))
    fail("at offset {:#x}: {} compressed bytes cannot hold the {} that are claimed",
         packed.origin(), packed.size(), size);
  std::shared_ptr<uint8_t[]> buffer(new uint8_t[size]);
  if (uint64_t filled = decompress(method, packed, {buffer.get(), size}); filled != size)
    fail("the data at offset {:#x} unpacks to {} bytes, not {}", packed.origin(), filled, size);
  return {{buffer.get(), size}, buffer};
}

} // namespace kloupe::formats
