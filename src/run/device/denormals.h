// -cl-denorms-are-zero, as a mode of the host's floating-point unit.
#pragma once

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace kloupe::engine {

/// While it exists and is on, this thread reads and writes denormals as zero. On other processors
/// it does nothing, which OpenCL allows: the option is a hint.
class DenormalFlush {
public:
#if defined(__x86_64__)
  explicit DenormalFlush(bool on) {
    if (on)
      _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  }
  ~DenormalFlush() { _mm_setcsr(before); }

private:
  unsigned before = _mm_getcsr();
#else
  explicit DenormalFlush(bool) {}
#endif
};

} // namespace kloupe::engine
