// Compressed Clang offload bundles: a header, then a plain bundle in zlib or zstd.
#include "formats/offload/offload.h"
#include "formats/unpack.h"
#include "support/error.h"
#include "support/limits.h"

#include <llvm/Support/MD5.h>
#include <zlib.h>
#include <zstd.h>

namespace kloupe::formats::offload {
namespace {

constexpr std::string_view magic = "CCOB";
constexpr uint16_t zlibMethod = 0, zstdMethod = 1;

Compression compressionOf(uint16_t method) {
  return method == zlibMethod ? Compression::Zlib : Compression::Zstd;
}

std::string hashOf(std::string_view contents) {
  llvm::MD5 md5;
  md5.update(llvm::StringRef(contents));
  llvm::MD5::MD5Result digest = md5.final();
  return {digest.begin(), digest.begin() + 8};
}

std::optional<std::string> probe(const Bytes &bytes) {
  if (bytes.startsWith(magic) && bytes.size() >= 8 && bytes.u16(4, "a version") < 256)
    return fmt::format("it starts with {}", magic);
  return std::nullopt;
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  CompressedBundle bundle(bytes);
  if (splitSequence(bytes, bundle.size, compressedBundleFormat, options, contents))
    return;
  contents.properties.push_back({"version", fmt::format("{}", bundle.version)});
  contents.properties.push_back({"compression", std::string(nameOf(compressionOf(bundle.method)))});
  bytes.slice(0, bundle.size, "the compressed bundle");
  contents.parts.push_back({.name = "unpacked", .size = bundle.unpackedSize, .load = [bundle] {
                              return bundle.unpack();
                            }});
}

std::vector<model::Part> search(const Bytes &bytes, const ReadOptions &options) {
  return findAll(bytes, magic, compressedBundleFormat, options, [](const Bytes &candidate) {
    CompressedBundle bundle(candidate);
    if (!bundle.packed.startsWith(bundle.method == zstdMethod ? "\x28\xb5\x2f\xfd" : "\x78"))
      fail("no compressed data");
    return bundle.size;
  });
}

/// The length of the compressed stream at the start of `data`, for a header that does not say.
uint64_t streamSize(const Bytes &data, uint16_t method, uint64_t unpackedSize) {
  if (method == zstdMethod) {
    size_t size = ZSTD_findFrameCompressedSize(data.data(), data.size());
    return ZSTD_isError(size) ? data.size() : size;
  }
  if (unpackedSize > limits::unpackedBytes) // It will be refused, so its end does not matter.
    return data.size();
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK)
    fail("zlib cannot start");
  stream.next_in = const_cast<Bytef *>(data.data());
  stream.avail_in = std::min<uint64_t>(data.size(), UINT32_MAX);
  std::vector<Bytef> discarded(64 << 10);
  do {
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
  } while (inflate(&stream, Z_NO_FLUSH) == Z_OK && stream.total_out <= unpackedSize);
  uint64_t size = stream.total_in;
  inflateEnd(&stream);
  return size;
}

template <typename Integer> void append(std::string &bytes, uint64_t value) {
  if (value > std::numeric_limits<Integer>::max())
    fail("the bundle has grown too large for its header");
  bytes.append(reinterpret_cast<const char *>(&value), sizeof(Integer));
}

} // namespace

CompressedBundle::CompressedBundle(const Bytes &bytes)
    : version(bytes.u16(4, "a version")), method(bytes.u16(6, "a compression method")) {
  if (version < 1 || version > 3)
    fail("at offset {:#x}: expected version 1, 2 or 3, but found {}", bytes.origin() + 4, version);
  if (method != zlibMethod && method != zstdMethod)
    fail("at offset {:#x}: expected zlib (0) or zstd (1), but found {}", bytes.origin() + 6,
         method);
  uint64_t at = 8;
  auto takeSize = [&](std::string_view what) -> uint64_t {
    return version == 3 ? bytes.u64(std::exchange(at, at + 8), what)
                        : bytes.u32(std::exchange(at, at + 4), what);
  };
  if (version > 1)
    size = takeSize("the total size");
  unpackedSize = takeSize("the unpacked size");
  hash = bytes.slice(at, 8, "a hash");
  at += hash.size();
  if (version == 1)
    size = at + streamSize(bytes.from(at, "compressed data"), method, unpackedSize);
  if (size < at)
    fail("at offset {:#x}: expected the total size, but found {}", bytes.origin() + 8, size);
  packed = bytes.slice(at, std::min(size, bytes.size()) - at, "compressed data");
}

Bytes CompressedBundle::unpack() const {
  Bytes contents = formats::unpack(compressionOf(method), packed, unpackedSize);
  if (hashOf(contents.text()) != hash.text())
    fail("at offset {:#x}: expected the hash of the unpacked data", hash.origin());
  return contents;
}

std::string CompressedBundle::repack(std::string_view contents) const {
  uLongf length =
      std::max<uLongf>(ZSTD_compressBound(contents.size()), compressBound(contents.size()));
  std::string data(length, '\0');
  if (method == zstdMethod)
    length = ZSTD_compress(data.data(), data.size(), contents.data(), contents.size(),
                           ZSTD_CLEVEL_DEFAULT);
  else if (compress(reinterpret_cast<Bytef *>(data.data()), &length,
                    reinterpret_cast<const Bytef *>(contents.data()), contents.size()) != Z_OK)
    length = data.size() + 1;
  if (length > data.size())
    fail("the bundle cannot be compressed");
  data.resize(length);

  std::string result(magic);
  append<uint16_t>(result, version);
  append<uint16_t>(result, method);
  auto appendSize = version == 3 ? append<uint64_t> : append<uint32_t>;
  if (version > 1)
    appendSize(result, size - packed.size() + data.size());
  appendSize(result, contents.size());
  return result + hashOf(contents) + data;
}

const Format compressedBundleFormat{
    "compressed-offload-bundle", "Compressed Clang offload bundle", probe, read, search, ".ccob"};

} // namespace kloupe::formats::offload
