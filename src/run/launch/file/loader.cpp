#include "launch/file/loader.h"

#include "launch/launch_file.h"
#include "support/files.h"
#include "support/text.h"

#include <cstdlib>
#include <filesystem>

namespace kloupe::launch {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20;

} // namespace

uint64_t memoryLimit() {
  const char *setting = std::getenv("KLOUPE_MAX_MEMORY_MIB");
  if (!setting)
    return 1024 * mebibyte;
  char *end = nullptr;
  const uint64_t mebibytes = std::strtoull(setting, &end, 10);
  if (*end != '\0' || mebibytes == 0 || mebibytes > UINT32_MAX)
    fail("KLOUPE_MAX_MEMORY_MIB is \"{}\", which is no number of mebibytes", setting);
  return mebibytes * mebibyte;
}

Loader::Loader(Depth wanted) : depth(wanted), limit(memoryLimit()) {}

void Loader::spend(const Node &node, uint64_t count, uint64_t size) {
  if (count > (limit - spent) / size)
    node.reject("{} elements of {} take the launch's buffers past the limit of {} MiB; "
                "KLOUPE_MAX_MEMORY_MIB raises it",
                count, counted(size, "byte"), limit / mebibyte);
  spent += count * size;
}

Bytes Loader::file(const Node &name) {
  namespace fs = std::filesystem;
  if (name.text().find('\0') != std::string::npos)
    name.reject("a path cannot hold a NUL character");
  const std::string path = fs::path(name.folder()) / name.text();
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error)
    name.reject("{}: cannot open: {}{}", path, error.message(),
                path.find_first_of("\\\b\f\n\r\t") == std::string::npos
                    ? ""
                    : "; write '/' between folders, not a backslash");
  const uint64_t size = fs::file_size(real, error);
  if (error)
    name.reject("{} is not a regular file", path);
  if (!used.insert(real).second) {
    if (size > limit - spent)
      name.reject("using {} again takes the launch past the limit of {} MiB; "
                  "KLOUPE_MAX_MEMORY_MIB raises it",
                  path, limit / mebibyte);
    spent += size;
  } else {
    backed += size;
  }
  // The files of /proc claim to be empty, and some of them never end.
  return size == 0 ? Bytes() : withContext(name.place(), [&] { return readFile(path); });
}

} // namespace kloupe::launch
