// LLVM's assembler trusts its input: some short sources crash it, or make it take any amount of
// memory or time, in ways that no directive announces. So it runs in a child process, which gets
// memory and processor time in proportion to the work that the source is known to ask for.
#pragma once

#include "support/bytes.h"
#include "support/diagnostics.h"
#include "support/resource_limits.h"

#include <functional>
#include <optional>

namespace kloupe::assemble {

class Confinement {
public:
  using Work = std::function<Bytes(Confinement &, const Diagnostics &)>;

  /// What `work` returns, reports or throws comes back as if it had run here. Fails, naming
  /// `path`, if the child ends early. The caller must have no other threads.
  static Bytes run(const std::string &path, const Diagnostics &diagnostics, const Work &work);

  /// Sets the limits for so many bytes of text to parse and of data to fill, in all.
  /// They never fall.
  void allow(uint64_t textBytes, uint64_t dataBytes);
  /// Removes the limits for good.
  void lift() { limits.reset(); }

private:
  Confinement() = default;

  std::optional<ResourceLimits> limits{std::in_place};
  uint64_t allowedText = 0;
  uint64_t allowedData = 0;
};

} // namespace kloupe::assemble
