// Clang offload bundles: a table of targets, each with its code.
#include "formats/arch.h"
#include "formats/offload/offload.h"
#include "formats/reading.h"

namespace kloupe::formats::offload {
namespace {

constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";

/// The processor at the end of an ID such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
std::string archOf(std::string_view id) {
  for (std::string_view start : {"-gfx", "-sm_"})
    if (size_t at = id.find(start); at != std::string_view::npos)
      return canonicalArch(id.substr(at + 1, id.find(':', at) - at - 1));
  return {};
}

std::optional<std::string> probe(const Bytes &bytes) {
  if (bytes.startsWith(magic))
    return fmt::format("it starts with {}", magic);
  return std::nullopt;
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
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

std::vector<model::Part> search(const Bytes &bytes, const ReadOptions &options) {
  return findAll(bytes, magic, bundleFormat, options, [](const Bytes &candidate) {
    Bundle bundle(candidate);
    if (bundle.entries.empty())
      fail("no entries");
    return bundle.size;
  });
}

} // namespace

Bundle::Bundle(const Bytes &bytes) {
  constexpr uint64_t longestId = 4096;
  uint64_t count = bytes.u64(magic.size(), "the number of entries");
  uint64_t at = magic.size() + 8;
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

const Format bundleFormat{"offload-bundle", "Clang offload bundle", probe, read, search, ".bundle"};

} // namespace kloupe::formats::offload
