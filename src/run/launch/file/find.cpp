#include "launch/file/find.h"

#include "launch/file/typed_text.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::launch {

namespace fs = std::filesystem;

bool looksLikeLaunchFile(const std::string &path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    return true;
  // Past the marks and zeros of UTF-16 too, so that the reader gets to name that encoding.
  using namespace std::string_view_literals;
  const Bytes contents = readFile(path);
  const std::string_view text = contents.text();
  const bool wide = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  if (!wide)
    return skipComments(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)).starts_with('{');
  const size_t first = text.find_first_not_of(" \t\r\n\0"sv, 2);
  return first != std::string_view::npos && text[first] == '{';
}

std::vector<std::string> findLaunchFolders(const std::string &folder) {
  std::error_code ignored;
  if (fs::exists(fs::path(folder) / "launch.json", ignored))
    return {folder};
  std::vector<std::pair<uint64_t, std::string>> numbered;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored))
    if (fs::exists(entry.path() / "launch.json", ignored))
      numbered.emplace_back(std::strtoull(entry.path().filename().c_str(), nullptr, 10),
                            entry.path());
  std::ranges::sort(numbered);
  std::vector<std::string> folders;
  folders.reserve(numbered.size());
  for (auto &[number, path] : numbered)
    folders.push_back(std::move(path));
  return folders;
}

std::string launchFileIn(const std::string &folder) {
  const std::vector<std::string> found = findLaunchFolders(folder);
  if (!found.empty() && found.front() != folder)
    fail("{}: this is a capture of {}; name one, such as {}", folder,
         counted(found.size(), "launch"), found.front());
  return fs::path(folder) / "launch.json";
}

} // namespace kloupe::launch
