#include "check/pasted_files.h"

#include "clsource/option_words.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

namespace kloupe::check {
namespace {

namespace fs = std::filesystem;

constexpr unsigned mostEntries = 10000;
constexpr int deepest = 3;
constexpr uint64_t mostBytes = uint64_t{64} << 20;
/// So many lines in a row must agree, or else all of the file's.
constexpr size_t convincingRun = 8;

struct Line {
  std::string_view text;
  unsigned number = 0;
};

/// Pasting drops the #include lines that it stands for, and may change blank ones.
std::vector<Line> tellingLines(std::string_view text) {
  std::vector<Line> lines;
  unsigned number = 0;
  for (const std::string_view whole :
       splitLines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0))) {
    const std::string_view line = trim(whole);
    ++number;
    if (!line.empty() && !line.starts_with("#include"))
      lines.push_back({line, number});
  }
  return lines;
}

size_t runAround(const std::vector<Line> &one, size_t here, const std::vector<Line> &other,
                 size_t there) {
  size_t down = 0;
  while (here + down < one.size() && there + down < other.size() &&
         one[here + down].text == other[there + down].text)
    ++down;
  size_t up = 0;
  while (down > 0 && up < std::min(here, there) &&
         one[here - up - 1].text == other[there - up - 1].text)
    ++up;
  return up + down;
}

/// A Python package keeps its kernels anywhere inside itself.
fs::path homeOf(const fs::path &file) {
  fs::path folder = file.parent_path();
  while (folder.has_relative_path() &&
         ::access((folder.parent_path() / "__init__.py").c_str(), F_OK) == 0)
    folder = folder.parent_path();
  return folder;
}

} // namespace

void PastedFiles::search(const std::string &folder) {
  if (!searched.insert(folder).second)
    return;
  std::error_code error;
  unsigned seen = 0;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end && seen++ < mostEntries; entry.increment(error)) {
    const fs::path path = entry->path().lexically_normal();
    if (entry.depth() >= deepest || path.filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    constexpr std::array suffixes{".cl", ".clh", ".opencl", ".ocl", ".clcpp", ".h", ".inc"};
    if (std::ranges::find(suffixes, path.extension().string()) == suffixes.end() ||
        files.contains(path))
      continue;
    std::error_code unreadable;
    if (const uint64_t size = entry->file_size(unreadable); !unreadable && size != 0 &&
                                                            size <= mostBytes - bytesRead &&
                                                            ::access(path.c_str(), R_OK) == 0) {
      bytesRead += size;
      files[path] = readFile(path).text();
    }
  }
}

std::optional<std::string> PastedFiles::find(std::string_view text, unsigned line,
                                             const launch::Program &program,
                                             const protocol::HostStack &stack) {
  const std::vector<Line> pasted = tellingLines(text);
  const size_t here = std::ranges::find(pasted, line, &Line::number) - pasted.begin();
  if (here == pasted.size())
    return std::nullopt;
  for (const launch::Unit &unit : program.units) {
    search(unit.directory);
    for (const clsource::BuildOption &option : clsource::splitBuildOptions(unit.options))
      if (option.flag == "-I")
        search(fs::path(unit.directory) / option.value);
  }
  for (const protocol::HostFrame &frame : stack)
    if (frame.file.starts_with('/'))
      search(homeOf(frame.file));
    else if (!frame.module.empty() && !frame.module.starts_with("/usr/") &&
             !frame.module.starts_with("/lib"))
      search(fs::path(frame.module).parent_path());

  std::optional<std::string> place;
  size_t longest = 0;
  for (const auto &[path, contents] : files) {
    if (contents.find(pasted[here].text) == std::string::npos)
      continue;
    const std::vector<Line> original = tellingLines(contents);
    for (size_t there = 0; there < original.size(); ++there)
      if (const size_t run = runAround(pasted, here, original, there);
          run > longest && run >= std::min(convincingRun, original.size())) {
        longest = run;
        place = fmt::format("{}:{}", path, original[there].number);
      }
  }
  return place;
}

} // namespace kloupe::check
