// Fatbins: runs of entries, each a cubin, PTX or LTO IR for one GPU, often compressed.
// NVIDIA does not specify the format, so unknown kinds and flags are passed over by their length.
//
//   container  0 magic, 4 version, 6 header length, 8 length of the entries
//   entry      0 kind, 4 header length, 8 padded payload length, 16 compressed length,
//              20 options, 24 minor and 26 major version, 28 SM, 32 name, 40 flags,
//              56 unpacked length
#include "formats/nvidia/formats.h"
#include "formats/reading.h"
#include "formats/unpack.h"

namespace kloupe::formats::nvidia {
namespace {

constexpr std::string_view magic{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};
constexpr uint64_t headerSize = 16;
constexpr uint64_t smallestEntryHeader = 48;

enum Kind : uint16_t { Ptx = 1, Cubin = 2, LtoIr = 8 };

namespace flag {
constexpr uint64_t debug = 0x2;
constexpr uint64_t oldCompression = 0x1000;
constexpr uint64_t lz4 = 0x2000;
constexpr uint64_t zstd = 0x8000;
constexpr uint64_t opaque = 0x10000;
constexpr uint64_t architectureSpecific = 0x100000;
constexpr uint64_t familySpecific = 0x200000;
} // namespace flag

struct Entry {
  Bytes header;
  Bytes payload;

  Entry(const Bytes &entries, uint64_t at) {
    uint32_t headerLength = entries.u32(at + 4, "fatbin entry");
    if (headerLength < smallestEntryHeader)
      fail("the fatbin entry at offset {:#x} has a header of only {} bytes", entries.origin() + at,
           headerLength);
    header = entries.slice(at, headerLength, "fatbin entry header");
    payload = entries.slice(at + headerLength, header.u64(8, "length"), "fatbin entry");
  }

  uint16_t kind() const { return header.u16(0, "kind"); }
  bool has(uint64_t flags) const { return (header.u64(40, "flags") & flags) != 0; }
  bool packed() const { return has(flag::lz4 | flag::zstd) && !has(flag::opaque); }
  Compression compression() const { return has(flag::zstd) ? Compression::Zstd : Compression::Lz4; }
  uint64_t size() const {
    return packed() && header.holds(56, 8) ? header.u64(56, "unpacked length") : payload.size();
  }
  /// The text whose offset and length stand at `field`, or nothing.
  std::string_view textAt(uint64_t field) const {
    if (field == 0 || !header.holds(field, 8))
      return {};
    uint32_t offset = header.u32(field, "offset");
    uint32_t length = header.u32(field + 4, "length");
    return header.holds(offset, length) ? header.text().substr(offset, length) : "";
  }
};

Bytes load(const Entry &entry) {
  if (entry.has(flag::oldCompression))
    fail("the compression of old CUDA toolkits (flag {:#x}) is not supported",
         flag::oldCompression);
  Bytes bytes = entry.payload;
  if (entry.packed())
    bytes = unpack(entry.compression(),
                   bytes.slice(0, entry.header.u32(16, "length"), "compressed data"), entry.size());
  if (entry.kind() != Ptx)
    return bytes;
  return bytes.slice(0, beforeNul(bytes.text()).size(), "PTX");
}

model::Properties propertiesOf(const Entry &entry) {
  model::Properties properties;
  if (std::string_view source = entry.textAt(32); !source.empty())
    properties.push_back({"source", std::string(source)});
  if (entry.packed())
    properties.push_back({"compression", std::string(nameOf(entry.compression()))});
  if (entry.has(flag::debug))
    properties.push_back({"debug", "yes"});
  std::string_view options = entry.textAt(entry.header.u32(20, "options"));
  if (entry.kind() != Cubin && !options.empty())
    properties.push_back({"options", std::string(beforeNul(options))});
  return properties;
}

model::Part partOf(const Entry &entry, size_t number) {
  model::Part part;
  part.arch = fmt::format("sm_{}", entry.header.u32(28, "SM"));
  if (entry.has(flag::architectureSpecific | flag::familySpecific))
    part.arch += entry.has(flag::architectureSpecific) ? 'a' : 'f';
  if (entry.kind() == Ptx)
    part.format = ptxFormat.name;
  else if (entry.kind() == Cubin)
    part.format = cubinFormat.name;
  else if (entry.kind() == LtoIr)
    part.format = ltoFormat.name;
  part.name = fmt::format("{}.{}.{}", number, part.arch,
                          part.format.empty() ? fmt::format("kind{}", entry.kind()) : part.format);
  part.size = entry.size();
  part.properties = propertiesOf(entry);
  part.load = [entry] { return load(entry); };
  return part;
}

/// Reads the container at `at`, and returns where it ends.
uint64_t readContainer(const Bytes &bytes, uint64_t at, Contents &contents) {
  uint64_t length = bytes.u64(at + 8, "fatbin header");
  // In a file that was cut short, the first entries are still good.
  Bytes entries = bytes.from(at + headerSize, "fatbin");
  if (length < entries.size())
    entries = entries.slice(0, length, "fatbin");
  for (uint64_t offset = 0; offset < length;) {
    Entry entry(entries, offset);
    contents.parts.push_back(partOf(entry, contents.parts.size() + 1));
    offset += entry.header.size() + entry.payload.size();
  }
  return at + headerSize + length;
}

/// A dumped section holds many containers, end to end.
void read(const Bytes &bytes, const ReadOptions &, Contents &contents) {
  for (size_t at = 0; at != std::string_view::npos; at = bytes.text().find_first_not_of('\0', at)) {
    if (!bytes.text().substr(at).starts_with(magic))
      fail("the data at offset {:#x} is not a fatbin", bytes.origin() + at);
    at = readContainer(bytes, at, contents);
  }
}

std::optional<std::string> probe(const Bytes &bytes) {
  if (!bytes.startsWith(magic))
    return std::nullopt;
  return "it starts with the fatbin magic number";
}

/// The magic number could also occur by chance, or as a constant in code that handles fatbins.
/// A first entry with the usual version tells a real container, even a damaged one.
bool holdsEntry(const Bytes &container) {
  return container.holds(headerSize, smallestEntryHeader) &&
         container.u64(8, "length") >= smallestEntryHeader &&
         container.u8(headerSize + 3, "version") == 1 &&
         container.u32(headerSize + 4, "header length") >= smallestEntryHeader &&
         container.u32(headerSize + 4, "header length") <= container.u64(8, "length");
}

std::vector<model::Part> search(const Bytes &bytes, const ReadOptions &) {
  std::vector<model::Part> found;
  for (size_t at = 0; (at = bytes.text().find(magic, at)) != std::string_view::npos;) {
    Bytes container = bytes.from(at, "fatbin");
    if (!holdsEntry(container)) {
      at += magic.size();
      continue;
    }
    uint64_t length = std::min(container.u64(8, "length"), container.size() - headerSize);
    found.push_back(model::Part::of(fmt::format("{}.fatbin", found.size() + 1),
                                    container.slice(0, headerSize + length, "fatbin"), "fatbin"));
    at += headerSize + length;
  }
  return found;
}

} // namespace

const Format fatbinFormat{"fatbin", "NVIDIA fatbin", probe, read, search, ".fatbin"};
const Format ltoFormat{"lto-ir", "NVIDIA link-time IR (not decoded)"};

} // namespace kloupe::formats::nvidia
