#include "layer/binary_files.h"

#include "launch/content_store.h"
#include "layer/link.h"
#include "layer/table.h"
#include "support/files.h"
#include "support/paths.h"

#include <filesystem>

#include <unistd.h>

namespace kloupe::layer {
namespace {

namespace fs = std::filesystem;

constexpr unsigned mostEntries = 4000;
constexpr int deepest = 3;
/// An application that ships its binaries would otherwise be searched for each of them.
constexpr unsigned mostMisses = 4;

struct Search {
  std::mutex mutex;
  fs::path lastFolder;
  unsigned misses = 0;
};

std::vector<fs::path> likelyFolders(const fs::path &first) {
  const fs::path program = programPath();
  const std::string name = program.filename();
  std::vector<fs::path> folders{first};
  const char *home = std::getenv("HOME");
  const fs::path caches = fs::path(cachePath("any")).parent_path().parent_path();
  // darktable-cli keeps its kernels under "darktable", and hashcat.bin under "hashcat".
  for (const std::string &stem : {name, name.substr(0, name.find_first_of("-._"))}) {
    folders.push_back(caches / stem);
    if (home)
      folders.insert(folders.end(),
                     {fs::path(home) / ("." + stem), fs::path(home) / ".local/share" / stem});
  }
  folders.insert(folders.end(), {".", caches, program.parent_path()});
  return folders;
}

std::optional<fs::path> findIn(const fs::path &folder, std::string_view contents) {
  std::error_code error;
  unsigned seen = 0;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end && seen++ < mostEntries; entry.increment(error)) {
    if (entry.depth() >= deepest)
      entry.disable_recursion_pending();
    std::error_code unreadable;
    if (entry->file_size(unreadable) == contents.size() &&
        ::access(entry->path().c_str(), R_OK) == 0 && readFile(entry->path()).text() == contents)
      return fs::absolute(entry->path()).lexically_normal();
  }
  return std::nullopt;
}

} // namespace

void reportBinaryFile(std::span<const uint8_t> binary) {
  Search &search = immortal<Search>();
  const std::scoped_lock lock(search.mutex);
  if (!sharedPage() || search.misses >= mostMisses)
    return;
  try {
    for (const fs::path &folder : likelyFolders(search.lastFolder))
      if (const auto path = findIn(folder, launch::asText(binary))) {
        search.lastFolder = path->parent_path();
        ask(protocol::CachedBinary{*path});
        return;
      }
  } catch (const std::exception &error) {
    reportTrouble(fmt::format("cannot look for a program binary's file: {}", error.what()));
  }
  ++search.misses;
}

} // namespace kloupe::layer
