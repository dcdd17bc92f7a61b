// Which kernels have run for long enough to be worth more compiling. The cache remembers that too,
// so the next run of a program starts in the form that the last one ended in.
#pragma once

#include "kernel/kernel_info.h"

#include <map>
#include <set>

namespace kloupe::engine {

enum class Heat : uint8_t {
  Cold,
  Warm, ///< Too large to optimize, but worth the quick form for single work-items.
  Hot,
};

class Heats {
public:
  /// Without this, nothing outlasts the process.
  void keepFor(const launch::Program &source);

  /// Each takes the variant that the launch would have if the kernel were cold.
  Heat of(const std::string &kernel, const Variant &variant, const launch::Size3 &groupSize);
  void raise(const std::string &kernel, const Variant &variant, const launch::Size3 &groupSize,
             Heat heat);

private:
  std::string keyOf(const std::string &kernel, const Variant &variant,
                    const launch::Size3 &groupSize) const;

  std::optional<size_t> fingerprint;
  std::map<std::string, Heat> known;
  std::set<std::pair<std::string, launch::Size3>> lookedUp;
};

} // namespace kloupe::engine
