#include "support/files.h"

#include "support/error.h"
#include "support/leftovers.h"
#include "support/limits.h"
#include "support/terminal.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kloupe {
namespace {

constexpr size_t heldBytes = size_t{8} << 20;

Bytes mapWhole(int descriptor, size_t size, const std::string &name) {
  void *address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED)
    failWithErrno(name + ": cannot map");
  std::shared_ptr<const void> mapping(address, [size](void *at) { ::munmap(at, size); });
  return {{static_cast<const uint8_t *>(address), size}, mapping};
}

/// Appends to `block` until it has `size` bytes or the input ends.
void readUpTo(size_t size, int descriptor, const std::string &name, std::string &block) {
  std::array<char, 65536> piece;
  while (block.size() < size) {
    ssize_t count = ::read(descriptor, piece.data(), std::min(piece.size(), size - block.size()));
    if (count == 0)
      return;
    if (count < 0 && errno != EINTR)
      failWithErrno(name + ": cannot read");
    block.append(piece.data(), std::max<ssize_t>(count, 0));
  }
}

/// A short stream is held in memory. A long one goes to a file, which is then mapped.
Bytes readStream(int descriptor, const std::string &name) {
  std::string block;
  readUpTo(heldBytes, descriptor, name, block);
  if (block.size() < heldBytes)
    return Bytes::own(std::move(block));
  if (struct stat status{}; ::fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode))
    fail("{}: more than {} MiB from a device", name, heldBytes >> 20);
  const TemporaryFolder folder;
  Output copy(folder.file("input"));
  for (uint64_t total = 0; !block.empty(); readUpTo(heldBytes, descriptor, name, block)) {
    if ((total += block.size()) > limits::streamedBytes)
      fail("{}: more than {} MiB from a stream; save it to a file first", name,
           limits::streamedBytes >> 20);
    copy.write(block);
    block.clear();
  }
  copy.commit();
  return readFile(folder.file("input"));
}

bool isStandardOutput(const struct stat &file) {
  struct stat output{};
  return ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
         output.st_ino == file.st_ino;
}

} // namespace

Bytes readFile(const std::string &path) {
  if (path == "-")
    return readStream(STDIN_FILENO, "standard input");
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    failWithErrno(path + ": cannot open");
  std::unique_ptr<int, void (*)(int *)> closer(&descriptor, [](int *open) { ::close(*open); });
  struct stat status{};
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
    return mapWhole(descriptor, status.st_size, path);
  return readStream(descriptor, path);
}

void writeFile(const std::string &path, std::string_view contents, bool executable) {
  Output output(path, executable);
  output.write(contents);
  output.commit();
}

void makeFolder(const std::string &path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    fail("{}: cannot make the folder: {}", path, error.message());
}

Output::Output(std::string path, bool executable) : target(std::move(path)) {
  struct stat existing{};
  bool exists = ::stat(target.c_str(), &existing) == 0;
  // Replacing the file behind /dev/stdout would lose what others wrote to it.
  if (target.empty() || target == "-" || (exists && isStandardOutput(existing))) {
    target = "standard output";
    descriptor = STDOUT_FILENO;
    return;
  }
  if (exists && !S_ISREG(existing.st_mode)) {
    // A device or a pipe must not be replaced by a file.
    descriptor = ::open(target.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    static std::atomic<unsigned> serial;
    if (exists && std::filesystem::is_symlink(target))
      target = std::filesystem::canonical(target);
    temporary = std::filesystem::path(target).replace_filename(
        fmt::format(".kloupe-{}-{}.tmp", ::getpid(), serial++));
    mode_t mode = (exists ? existing.st_mode & 0777 : 0666) | (executable ? 0111 : 0);
    descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  if (descriptor < 0)
    failWithErrno(target + ": cannot write");
  if (!temporary.empty())
    leftovers::add(temporary);
}

Output::~Output() {
  if (descriptor == STDOUT_FILENO) {
    // An error is on its way out; what was already made is still worth showing.
    [[maybe_unused]] ssize_t ignored = ::write(descriptor, buffer.data(), buffer.size());
    return;
  }
  if (descriptor >= 0)
    ::close(descriptor);
  if (!temporary.empty()) {
    ::unlink(temporary.c_str());
    leftovers::forget(temporary);
  }
}

void Output::send(std::string_view text) {
  while (!text.empty()) {
    ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count < 0 && errno != EINTR) {
      buffer.clear();
      failWithErrno(target + ": cannot write");
    }
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void Output::flush() {
  send(buffer);
  buffer.clear();
}

void Output::printArguments(fmt::string_view text, fmt::format_args arguments) {
  fmt::vformat_to(std::back_inserter(buffer), text, arguments);
  flushIfFull();
}

void Output::writeThrough(std::string_view text) {
  flush();
  send(text);
}

void Output::commit() {
  flush();
  if (temporary.empty())
    return;
  if (::close(std::exchange(descriptor, -1)) != 0 ||
      ::rename(temporary.c_str(), target.c_str()) != 0)
    failWithErrno(target + ": cannot write");
  leftovers::forget(std::exchange(temporary, {}));
}

bool Output::colour() const { return wantsColour(descriptor); }

TemporaryFolder::TemporaryFolder() {
  const char *parent = std::getenv("TMPDIR");
  folder = fmt::format("{}/kloupe-XXXXXX", parent && *parent ? parent : "/tmp");
  if (!::mkdtemp(folder.data()))
    failWithErrno(folder + ": cannot make a temporary folder");
  leftovers::add(folder);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  leftovers::forget(folder);
}

} // namespace kloupe
