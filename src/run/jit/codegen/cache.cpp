#include "jit/codegen/cache.h"

#include "jit/codegen/host.h"
#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>

#include <fcntl.h>
#include <sys/stat.h>

namespace kloupe::engine {
namespace {

constexpr uint64_t defaultMegabytes = 256;

std::string hashOf(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts)
    hasher.update(part);
  return llvm::toHex(hasher.final<20>(), /*LowerCase=*/true);
}

std::string versionOf(const std::string &path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status))
    return {};
  return fmt::format("{} {};", status.getSize(),
                     status.getLastModificationTime().time_since_epoch().count());
}

uint64_t sizeLimit() {
  uint64_t megabytes = defaultMegabytes;
  if (const char *setting = std::getenv("KLOUPE_CACHE_MB");
      setting && !llvm::to_integer(setting, megabytes, 10))
    fail("KLOUPE_CACHE_MB must be a number of megabytes, not '{}'", setting);
  return std::min(megabytes, uint64_t{1} << 40) << 20;
}

} // namespace

bool CodeCache::isOn() { return sizeLimit() != 0; }

CodeCache::CodeCache(std::string_view inputs, const std::string &libraryFile) {
  if (!isOn())
    return;
  static const std::string tools = LLVM_VERSION_STRING + describeHost() + versionOf(programPath());
  folder = cachePath("kernels");
  // LLVM prunes only files with this prefix.
  key = "llvmcache-" + hashOf({tools, versionOf(libraryFile), inputs});
}

std::optional<std::string> CodeCache::find() const {
  if (folder.empty())
    return std::nullopt;
  const std::string path = folder + "/" + key;
  try {
    const Bytes file = readFile(path);
    const auto [checksum, object] = llvm::StringRef(file.text()).split('\n');
    if (checksum != hashOf({key, object}))
      return std::nullopt;
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return object.str();
  } catch (const Error &) {
    return std::nullopt;
  }
}

void CodeCache::store(const std::string &object) const {
  if (folder.empty())
    return;
  try {
    makeFolder(folder);
    writeFile(folder + "/" + key, hashOf({key, object}) + "\n" + object);
  } catch (const Error &) {
    return;
  }
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizePercentageOfAvailableSpace = 0;
  policy.MaxSizeBytes = sizeLimit();
  policy.MaxSizeFiles = 2000;
  llvm::pruneCache(folder, policy);
}

} // namespace kloupe::engine
