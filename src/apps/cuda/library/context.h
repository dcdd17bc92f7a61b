// Contexts, and each thread's stack of them.
#pragma once

#include "cuda/library/handles.h"

namespace kloupe::cuda {

struct Stream;

struct Context {
  static constexpr const char *noun = "context";

  Handle handle = 0;
  unsigned flags = 0;
  /// What a kernel ended with. Once a wait has made it known, every call fails with it.
  Status fault = Status::Success;
  bool faultIsKnown = false;
  /// By CUlimit.
  std::array<size_t, 7> limits{1024, size_t{8650752}, size_t{8} << 20, 2, 2048, 64, 0};
  int cachePreference = 0;

  std::shared_ptr<Stream> legacyStream;
  std::map<uint64_t, std::shared_ptr<Stream>> threadStreams;
  Clock allWork;
  Clock blockingWork; ///< What the legacy stream waits for.
  /// What kernels have printed since the last wait.
  std::string printed;
};

/// Refuses if the thread has none.
Context &currentContext();
/// Makes the primary context current, unless another is.
void adoptPrimaryContext();
/// While it exists, a thread without a context has the primary one.
class PrimaryIfNone {
public:
  PrimaryIfNone();
  ~PrimaryIfNone();
  PrimaryIfNone(const PrimaryIfNone &) = delete;
  PrimaryIfNone &operator=(const PrimaryIfNone &) = delete;

private:
  bool pushed;
};

/// Refuses any ordinal but 0.
void requireDevice(int device);

/// The host has waited for the device: shows what kernels printed, and fails if one did.
void deliverResults(Context &context);
/// As cuCtxSynchronize.
void synchronize(Context &context);

} // namespace kloupe::cuda
