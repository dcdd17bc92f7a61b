#include "cuda/machine/arena.h"

#include "cuda/protocol/messages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kloupe::cuda {
namespace {

/// Also the largest size of a page.
constexpr uint64_t gap = uint64_t{64} << 10;

} // namespace

Arena::Arena() : file(::memfd_create("kloupe-cuda", MFD_CLOEXEC)) {
  if (file.get() < 0 || ::ftruncate(file.get(), arenaBytes) != 0)
    failWithErrno("cannot make the device's memory");
  void *mapped = ::mmap(nullptr, arenaBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                        file.get(), 0);
  if (mapped == MAP_FAILED)
    failWithErrno("cannot map the device's memory");
  ::madvise(mapped, arenaBytes, MADV_DONTDUMP);
  view = static_cast<uint8_t *>(mapped);
}

Arena::~Arena() { ::munmap(view, arenaBytes); }

std::string Arena::path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), file.get()); }

std::optional<uint64_t> Arena::take(uint64_t size) {
  if (size > arenaBytes / 2)
    return std::nullopt;
  const uint64_t room = (size + gap - 1) / gap * gap + gap;
  for (const uint64_t start : {next, uint64_t{0}}) {
    uint64_t offset = std::max(start, gap);
    auto above = taken.lower_bound(offset);
    for (; above != taken.end() && above->first < offset + room; ++above)
      offset = above->first + above->second;
    if (offset + room <= arenaBytes) {
      taken.emplace_hint(above, offset, room);
      next = offset + room;
      return offset;
    }
  }
  return std::nullopt;
}

void Arena::giveBack(uint64_t offset) {
  const uint64_t size = taken.extract(offset).mapped();
  if (::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(offset), static_cast<off_t>(size)) != 0)
    failWithErrno("cannot free device memory");
}

} // namespace kloupe::cuda
