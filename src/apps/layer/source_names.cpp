#include "layer/source_names.h"

#include "clsource/option_words.h"
#include "launch/content_store.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

namespace kloupe::layer {
namespace {

namespace fs = std::filesystem;

/// An application may start in a huge folder.
constexpr unsigned mostEntries = 4000;

/// Without what pyopencl appends, differently each time, to get past a driver's cache.
std::string_view stableText(std::string_view text) {
  return text.substr(0, text.rfind("\n\n__constant int pyopencl_defeat_cache_"));
}

/// Reading a file as text may change its line ends and drop its byte-order mark; neither moves a
/// line.
std::string comparable(std::string_view text) {
  std::string result(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (result.find('\n') == std::string::npos)
    std::ranges::replace(result, '\r', '\n');
  std::erase(result, '\r');
  result.erase(result.find_last_not_of(" \t\n") + 1);
  return result;
}

std::vector<fs::path> likelyFolders(const launch::Unit &unit,
                                    const std::vector<clsource::BuildOption> &options) {
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path &folder) {
    const fs::path normal = (unit.directory / folder / "").lexically_normal();
    if (std::ranges::find(folders, normal) == folders.end())
      folders.push_back(normal);
  };
  const Bytes commandLine = readFile("/proc/self/cmdline");
  for (const std::string_view word : split(commandLine.text(), '\0'))
    if (word.find('/') != std::string_view::npos && !word.starts_with("/usr/bin/"))
      add(fs::path(word).parent_path());
  add("");
  for (const clsource::BuildOption &option : options)
    if (option.flag == "-I")
      add(option.value);
  for (const fs::path &folder : std::vector(folders))
    for (const char *below : {"kernels", "cl", "opencl", "src"})
      add(folder / below);
  return folders;
}

std::optional<fs::path> findCopy(const std::string &text, const fs::path &folder) {
  std::optional<fs::path> found;
  std::error_code error;
  unsigned seen = 0;
  for (fs::directory_iterator entry(folder, error), end;
       !error && entry != end && seen++ < mostEntries; entry.increment(error)) {
    const fs::path &path = entry->path();
    if (const fs::path suffix = path.extension();
        suffix != ".cl" && suffix != ".opencl" && suffix != ".ocl" && suffix != ".clcpp")
      continue;
    std::error_code unreadable;
    const uintmax_t size = entry->file_size(unreadable);
    if (unreadable || size < text.size() || size > text.size() + (text.size() / 4) + 16 ||
        ::access(path.c_str(), R_OK) != 0)
      continue;
    if ((!found || path < *found) && comparable(readFile(path).text()) == text)
      found = path;
  }
  return found;
}

} // namespace

std::string nameSource(const std::string &text, const launch::Unit &unit,
                       const std::string &kernel) {
  const std::vector<clsource::BuildOption> options = clsource::splitBuildOptions(unit.options);
  for (const clsource::BuildOption &option : options)
    if (option.flag == "-s" && !option.value.empty())
      return option.value;
  const std::string wanted = comparable(stableText(text));
  for (const fs::path &folder : likelyFolders(unit, options)) {
    if (const auto path = findCopy(wanted, folder)) {
      const std::string relative = path->lexically_relative(unit.directory);
      return relative.empty() || relative.starts_with("..") ? path->string() : relative;
    }
  }
  return fmt::format("{}-{}.cl", kernel.empty() ? "program" : kernel,
                     launch::contentHash(wanted).substr(0, 6));
}

} // namespace kloupe::layer
