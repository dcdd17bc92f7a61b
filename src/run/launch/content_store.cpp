#include "launch/content_store.h"

#include "support/files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>

#include <unistd.h>

namespace kloupe::launch {

std::string contentHash(std::string_view contents) {
  const XXH128_hash_t hash = XXH3_128bits(contents.data(), contents.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

void ContentStore::write(const std::string &path, std::string_view contents) {
  std::string &earlier = pathByHash[contentHash(contents)];
  std::error_code ignored;
  if (std::filesystem::equivalent(earlier, path, ignored))
    return;
  if (!earlier.empty()) {
    ::unlink(path.c_str());
    // This fails on file systems without links and past their limit on links; a copy serves there.
    if (::link(earlier.c_str(), path.c_str()) == 0)
      return;
  }
  writeFile(path, contents);
  earlier = path;
}

} // namespace kloupe::launch
