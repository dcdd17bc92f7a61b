// LLVM offload binaries: an image with a table of strings that describe it.
#include "formats/arch.h"
#include "formats/budget.h"
#include "formats/offload/offload.h"
#include "formats/reading.h"

namespace kloupe::formats::offload {
namespace {

constexpr std::string_view magic = "\x10\xff\x10\xad";
constexpr uint64_t headerBytes = 32, entryBytes = 40;
constexpr uint64_t mostStrings = 64;

std::optional<std::string> probe(const Bytes &bytes) {
  if (bytes.startsWith(magic))
    return "it starts with 10 FF 10 AD";
  return std::nullopt;
}

uint64_t measure(const Bytes &bytes) {
  uint32_t version = bytes.u32(4, "a version");
  if (version != 1 && version != 2)
    fail("at offset {:#x}: expected version 1 or 2, but found {}", bytes.origin() + 4, version);
  uint64_t size = bytes.u64(binarySizeAt, "the total size");
  uint64_t entry = bytes.u64(binaryEntryAt, "the offset of the entry");
  if (entry < headerBytes || entry > size || size - entry < entryBytes)
    fail("at offset {:#x}: expected the offset of an entry within the {} bytes, but found {}",
         bytes.origin() + binaryEntryAt, size, entry);
  return size;
}

std::string producerName(uint16_t number) {
  constexpr std::pair<uint16_t, std::string_view> names[] = {
      {0, "none"}, {1, "OpenMP"}, {2, "CUDA"}, {3, "HIP"}, {4, "HIP"}, {8, "SYCL"}};
  for (const auto &[value, name] : names)
    if (value == number)
      return std::string(name);
  return fmt::format("{}", number);
}

model::Part readEntry(const Bytes &bytes, const Bytes &entry, bool hasLengths, NameBudget &names,
                      const Diagnostics &diagnostics) {
  model::Part part = model::Part::of("image", readableSlice(bytes, entry.u64(entryImageAt, ""),
                                                            entry.u64(entryImageAt + 8, ""),
                                                            "the image", diagnostics));
  part.properties.push_back({"producer", producerName(entry.u16(2, ""))});
  uint64_t recordBytes = hasLengths ? 24 : 16;
  attempt(diagnostics, [&] {
    Bytes table = bytes.table(entry.u64(entryStringsAt, ""), entry.u64(entryStringsAt + 8, ""),
                              recordBytes, "the string table");
    if (table.size() / recordBytes > mostStrings)
      fail("at offset {:#x}: expected at most {} strings", table.origin(), mostStrings);
    auto text = [&](uint64_t at) {
      return std::string(names.spend(beforeNul(bytes.from(table.u64(at, ""), "a string").text())));
    };
    for (uint64_t at = 0; at < table.size(); at += recordBytes)
      part.properties.push_back({text(at), text(at + 8)});
  });
  for (const model::Property &property : part.properties) {
    if (property.name != "arch" || property.value.empty())
      continue;
    part.name = property.value;
    if (property.value != "generic")
      part.arch = canonicalArch(property.value);
  }
  return part;
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  if (splitSequence(bytes, measure(bytes), binaryFormat, options, contents))
    return;
  bool several = bytes.u32(4, "a version") == 2;
  Bytes entries =
      bytes.table(bytes.u64(binaryEntryAt, ""),
                  several ? bytes.u64(24, "the number of entries") : 1, entryBytes, "the entries");
  NameBudget names(bytes);
  uint64_t total = 0;
  for (uint64_t at = 0; at < entries.size(); at += entryBytes) {
    contents.parts.push_back(
        readEntry(bytes, entries.slice(at, entryBytes, ""), several, names, options.diagnostics));
    total += contents.parts.back().size + 16 * contents.parts.back().properties.size();
    if (total > bytes.size())
      fail("at offset {:#x}: this entry overlaps others", entries.origin() + at);
  }
}

std::vector<model::Part> search(const Bytes &bytes, const ReadOptions &options) {
  return findAll(bytes, magic, binaryFormat, options, measure);
}

} // namespace

const Format binaryFormat{"offload-binary", "LLVM offload binary", probe, read, search};

} // namespace kloupe::formats::offload
