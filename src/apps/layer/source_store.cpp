// An entry is the hash of the encoded program, and then that encoding.
#include "layer/source_store.h"

#include "launch/content_store.h"
#include "layer/link.h"
#include "support/files.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::layer {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t mostBytes = uintmax_t{256} << 20;
constexpr size_t mostEntries = 4096;

/// Removes the entries that were used longest ago.
void prune(const std::string &folder) {
  std::error_code ignored; // Other processes may be at work here too.
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> entries;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (const uintmax_t size = entry.file_size(ignored); !ignored)
      entries.emplace_back(entry.last_write_time(ignored), size, entry.path());
  std::ranges::sort(entries, std::greater{});
  uintmax_t total = 0;
  for (size_t index = 0; index < entries.size(); ++index) {
    total += std::get<uintmax_t>(entries[index]);
    if (index > 0 && (total > mostBytes || index >= mostEntries)) {
      fs::remove(std::get<fs::path>(entries[index]), ignored);
      fs::remove_all(folder + protocol::openCvFolder, ignored);
    }
  }
}

} // namespace

void rememberSource(std::span<const uint8_t> binary, const launch::Program &program) {
  const std::string folder = protocol::sourceFolder();
  if (folder.empty())
    return;
  try {
    makeFolder(folder);
    fs::permissions(folder, fs::perms::owner_all);
    const std::string encoded = wire::toBytes(program);
    writeFile(folder + "/" + launch::contentHash(launch::asText(binary)),
              launch::contentHash(encoded) + encoded);
    prune(folder);
  } catch (const std::exception &error) {
    reportTrouble(
        fmt::format("cannot keep the source of a program binary for later runs: {}", error.what()));
  }
}

std::optional<launch::Program> recallSource(std::span<const uint8_t> binary) {
  const std::string folder = protocol::sourceFolder();
  if (folder.empty())
    return std::nullopt;
  const std::string name = launch::contentHash(launch::asText(binary));
  const std::string path = folder + "/" + name;
  try {
    const Bytes entry = readFile(path);
    wire::StringSource encoded{entry.from(name.size(), "the program").text()};
    if (!entry.startsWith(launch::contentHash(encoded.rest)))
      return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    auto program = wire::take<launch::Program>(encoded);
    return program.device ? std::optional(std::move(program)) : std::nullopt;
  } catch (const Error &) {
    return std::nullopt;
  }
}

} // namespace kloupe::layer
