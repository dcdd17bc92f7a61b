#include "support/paths.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

namespace kloupe {

std::string programPath() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string installedPath(std::string_view relative) {
  return std::filesystem::path(programPath()).parent_path().parent_path() / relative;
}

std::string cachePath(std::string_view relative) {
  if (const char *cache = std::getenv("XDG_CACHE_HOME"); cache && *cache)
    return fmt::format("{}/kloupe/{}", cache, relative);
  if (const char *home = std::getenv("HOME"); home && *home)
    return fmt::format("{}/.cache/kloupe/{}", home, relative);
  return {};
}

} // namespace kloupe
