// After the header come the root entries, each a size and files, and then a record for each kernel,
// which ends in files. A file is two strings, its path and its contents, each with a 32-bit length.
#include "formats/pocl.h"

#include "support/error.h"

namespace kloupe::formats {
namespace {

constexpr uint64_t versionAt = 16, kernelCountAt = 20, rootCountAt = 32, headerSize = 77;
constexpr uint32_t oldestVersion = 9;

std::optional<std::string> probe(const Bytes &bytes) {
  if (!bytes.startsWith({"poclbin\0", 8}))
    return std::nullopt;
  return "it starts with \"poclbin\"";
}

void readFiles(const Bytes &files, Contents &contents) {
  uint64_t at = 0;
  const auto next = [&](std::string_view what) {
    Bytes string = files.slice(at + 4, files.u32(at, what), what);
    at += 4 + string.size();
    return string;
  };
  while (at < files.size()) {
    const std::string_view path = next("a file's path").text();
    contents.parts.push_back(model::Part::of(
        std::string(path.substr(path.starts_with('/') ? 1 : 0)), next("a file's contents")));
  }
}

void read(const Bytes &bytes, const ReadOptions & /*options*/, Contents &contents) {
  const uint32_t version = bytes.u32(versionAt, "the version");
  contents.properties.push_back({"version", std::to_string(version)});
  if (version < oldestVersion)
    fail("PoCL binaries before version {} are not supported, and this is version {}", oldestVersion,
         version);
  uint64_t at = headerSize;
  for (uint32_t left = bytes.u32(rootCountAt, "the number of root entries"); left > 0; --left) {
    const Bytes files = bytes.slice(at + 8, bytes.u64(at, "a root entry's size"), "a root entry");
    readFiles(files, contents);
    at += 8 + files.size();
  }
  for (uint32_t left = bytes.u32(kernelCountAt, "the number of kernels"); left > 0; --left) {
    const Bytes record = bytes.slice(at, bytes.u64(at, "a kernel's size"), "a kernel");
    readFiles(record.from(record.size() - record.u64(8, "the size of a kernel's files"),
                          "a kernel's files"),
              contents);
    at += record.size();
  }
}

} // namespace

const Format poclFormat{"pocl", "PoCL program binary", probe, read};

} // namespace kloupe::formats
