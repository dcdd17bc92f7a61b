// Finds what a launch has changed in a large memory, at a cost that grows with the changes alone.
//
// The memory is kept write-protected. The first store into a chunk faults, and the handler saves
// that chunk and opens it. Afterwards only the open chunks are compared, and closed again. So
// whoever writes needs to know nothing of this, but must not hand the memory to a system call.
#pragma once

#include "protocol/patch.h"

#include <atomic>
#include <csignal>
#include <memory>
#include <optional>

namespace kloupe::serve {

/// Watches are made, used and destroyed by one thread. Any thread may write to their memory.
class WriteWatch {
public:
  /// `watched` must outlive it.
  explicit WriteWatch(std::span<uint8_t> watched);
  ~WriteWatch();
  WriteWatch(const WriteWatch &) = delete;
  WriteWatch &operator=(const WriteWatch &) = delete;

  void forgetChanges();
  /// What has changed since the last call. See addDifferences for `unit`.
  launch::RangeSet takeChanges(uint64_t unit);

private:
  enum class State : uint8_t { Closed, Opening, Open };

  static void onFault(int signal, siginfo_t *fault, void *context);
  launch::Range chunkRange(size_t chunk) const;
  bool protect(launch::Range range, bool writable) const;
  void save(launch::Range range) const;
  void saveChunk(size_t chunk);
  bool open(size_t chunk);

  std::span<uint8_t> memory;
  launch::Range pages; ///< The whole pages of the memory. Its two ends are always saved.
  uint64_t chunkSize = 0;
  std::unique_ptr<uint8_t[]> saved; // NOLINT(modernize-avoid-c-arrays): it is left untouched.
  std::vector<std::atomic<State>> states;
  /// For each open chunk that held one byte throughout, as fresh memory does, that byte in place of
  /// a copy.
  std::vector<std::optional<uint8_t>> fills;
};

} // namespace kloupe::serve
