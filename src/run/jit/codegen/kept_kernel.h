// Putting the checks into a large kernel takes longer than all else that leads to its key in the
// code cache. So the cache also keeps the outcome under the kernel as it was before that.
#pragma once

#include "jit/codegen/cache.h"
#include "jit/lower/build.h"

namespace kloupe::engine {

struct CheckedCode {
  std::string object;
  bool isOptimized = false;
  uint32_t instructions = 0;
};

class KeptKernel {
public:
  /// `lowered` has no checks in it yet. Nothing is kept of a kernel that is small, or is made for a
  /// debugger or a profile.
  KeptKernel(Build &lowered, const std::string &libraryFile);

  /// Also fills in the build's tables, as the passes would have.
  std::optional<CheckedCode> find() const;
  void store(const CheckedCode &code) const;

private:
  Build &build;
  const size_t earlierSites;
  std::optional<CodeCache> cache;
};

} // namespace kloupe::engine
