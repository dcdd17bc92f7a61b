// Clang offload bundles, plain and compressed.
#include "formats/arch.h"
#include "formats/offload/offload.h"
#include "formats/reading.h"
#include "support/limits.h"

#include <llvm/Support/MD5.h>
#include <zlib.h>
#include <zstd.h>

namespace kloupe::formats::offload {
namespace {

constexpr std::string_view plainMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressedMagic = "CCOB";
constexpr uint16_t zlibMethod = 0, zstdMethod = 1;

std::string hashOf(std::string_view contents) {
  llvm::MD5 md5;
  md5.update(llvm::StringRef(contents));
  llvm::MD5::MD5Result digest = md5.final();
  return {digest.begin(), digest.begin() + 8};
}

/// The processor at the end of an ID such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
std::string archOf(std::string_view id) {
  for (std::string_view start : {"-gfx", "-sm_"})
    if (size_t at = id.find(start); at != std::string_view::npos)
      return canonicalArch(id.substr(at + 1, id.find(':', at) - at - 1));
  return {};
}

std::optional<std::string> probePlain(const Bytes &bytes) {
  if (bytes.startsWith(plainMagic))
    return fmt::format("it starts with {}", plainMagic);
  return std::nullopt;
}

void readPlain(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  Bundle bundle(bytes);
  if (splitSequence(bytes, bundle.size, bundleFormat, options, contents))
    return;
  uint64_t total = 0;
  for (const Bundle::Entry &entry : bundle.entries) {
    Bytes data = entry.size == 0
                     ? Bytes()
                     : readableSlice(bytes, entry.offset, entry.size,
                                     fmt::format("entry {}", entry.id), options.diagnostics);
    if (total += data.size(); total > bytes.size())
      fail("at offset {:#x}: entry {} overlaps others", bytes.origin() + entry.fieldsAt, entry.id);
    model::Part part = model::Part::of(std::string(entry.id), data, data.empty() ? "empty" : "");
    part.arch = archOf(entry.id);
    contents.parts.push_back(std::move(part));
  }
}

std::vector<model::Part> searchPlain(const Bytes &bytes, const ReadOptions &) {
  return findAll(bytes, plainMagic, bundleFormat, [](const Bytes &candidate) {
    Bundle bundle(candidate);
    if (bundle.entries.empty())
      fail("no entries");
    return bundle.size;
  });
}

std::optional<std::string> probeCompressed(const Bytes &bytes) {
  if (bytes.startsWith(compressedMagic) && bytes.size() >= 8 && bytes.u16(4, "a version") < 256)
    return fmt::format("it starts with {}", compressedMagic);
  return std::nullopt;
}

void readCompressed(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  CompressedBundle bundle(bytes);
  if (splitSequence(bytes, bundle.size, compressedBundleFormat, options, contents))
    return;
  contents.properties.push_back({"version", fmt::format("{}", bundle.version)});
  contents.properties.push_back({"compression", bundle.method == zlibMethod ? "zlib" : "zstd"});
  bytes.slice(0, bundle.size, "the compressed bundle");
  contents.parts.push_back({.name = "unpacked", .size = bundle.unpackedSize, .load = [bundle] {
                              return bundle.unpack();
                            }});
}

std::vector<model::Part> searchCompressed(const Bytes &bytes, const ReadOptions &) {
  return findAll(bytes, compressedMagic, compressedBundleFormat, [](const Bytes &candidate) {
    CompressedBundle bundle(candidate);
    if (!bundle.packed.startsWith(bundle.method == zstdMethod ? "\x28\xb5\x2f\xfd" : "\x78"))
      fail("no compressed data");
    return bundle.size;
  });
}

/// The length of the compressed stream at the start of `data`, for a header that does not say.
uint64_t streamSize(const Bytes &data, uint16_t method) {
  if (method == zstdMethod) {
    size_t size = ZSTD_findFrameCompressedSize(data.data(), data.size());
    return ZSTD_isError(size) ? data.size() : size;
  }
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK)
    fail("zlib cannot start");
  stream.next_in = const_cast<Bytef *>(data.data());
  stream.avail_in = std::min<uint64_t>(data.size(), UINT32_MAX);
  std::vector<Bytef> discarded(64 << 10);
  do {
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
  } while (inflate(&stream, Z_NO_FLUSH) == Z_OK && stream.total_out < limits::unpackedBytes);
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

Bundle::Bundle(const Bytes &bytes) {
  constexpr uint64_t longestId = 4096;
  uint64_t count = bytes.u64(plainMagic.size(), "the number of entries");
  uint64_t at = plainMagic.size() + 8;
  bytes.table(at, count, 24, "the table of entries");
  for (; count > 0; --count) {
    Entry entry{{}, at, bytes.u64(at, "an entry's offset"), bytes.u64(at + 8, "an entry's size")};
    uint64_t length = bytes.u64(at + 16, "the length of an entry's ID");
    if (length == 0 || length > longestId || entry.offset + entry.size < entry.offset)
      fail("at offset {:#x}: expected an entry's offset, size and ID", bytes.origin() + at);
    entry.id = bytes.slice(at + 24, length, "an entry's ID").text();
    at += 24 + length;
    size = std::max(size, entry.offset + entry.size);
    entries.push_back(entry);
  }
  size = std::max(size, at);
}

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
    size = at + streamSize(bytes.from(at, "compressed data"), method);
  if (size < at)
    fail("at offset {:#x}: expected the total size, but found {}", bytes.origin() + 8, size);
  packed = bytes.slice(at, std::min(size, bytes.size()) - at, "compressed data");
}

Bytes CompressedBundle::unpack() const {
  if (unpackedSize > limits::unpackedBytes)
    fail("at offset {:#x}: the data claims to unpack to {} bytes, and the limit is {}",
         packed.origin(), unpackedSize, limits::unpackedBytes);
  std::string contents(unpackedSize, '\0');
  uLongf got = unpackedSize;
  if (method == zstdMethod)
    got = ZSTD_decompress(contents.data(), contents.size(), packed.data(), packed.size());
  else if (uncompress(reinterpret_cast<Bytef *>(contents.data()), &got, packed.data(),
                      packed.size()) != Z_OK)
    got = unpackedSize + 1;
  if (got != unpackedSize)
    fail("at offset {:#x}: expected compressed data that unpacks to {} bytes", packed.origin(),
         unpackedSize);
  if (hashOf(contents) != hash.text())
    fail("at offset {:#x}: expected the hash of the unpacked data", hash.origin());
  return Bytes::own(std::move(contents));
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

  std::string result(compressedMagic);
  append<uint16_t>(result, version);
  append<uint16_t>(result, method);
  auto appendSize = version == 3 ? append<uint64_t> : append<uint32_t>;
  if (version > 1)
    appendSize(result, size - packed.size() + data.size());
  appendSize(result, contents.size());
  return result + hashOf(contents) + data;
}

const Format bundleFormat{"offload-bundle", "Clang offload bundle", probePlain, readPlain,
                          searchPlain};
const Format compressedBundleFormat{"compressed-offload-bundle", "Compressed Clang offload bundle",
                                    probeCompressed, readCompressed, searchCompressed};

} // namespace kloupe::formats::offload
