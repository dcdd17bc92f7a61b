// A second copy of a kernel's code, for the work-groups in which nothing stops.
//
// Hooks at every statement make a kernel many times slower. The quick copy keeps only those that
// tell whether a breakpoint applies, and a flag chooses between the two for each group. Both are in
// one kernel, so that they share the engine's record of unset bytes and races.
#pragma once

#include "debug/expression/syntax.h"
#include "debug/hooks.h"

#include <atomic>
#include <set>

namespace kloupe::debug {

namespace hook {
/// (site), in a frame that is entered just for it.
constexpr const char *probe = "__kloupe_debug_probe";
/// (), in a loop, while attention is wanted.
constexpr const char *attend = "__kloupe_debug_attend";
} // namespace hook

/// A place at which a breakpoint may apply.
struct Probe {
  uint32_t site = 0;
  std::vector<uint64_t> workItem; ///< The start of the only global id at which it may.
  std::string text;               ///< Of the condition.
  std::optional<Expression> condition;

  bool operator<(const Probe &other) const {
    return std::tie(site, workItem, text) < std::tie(other.site, other.workItem, other.text);
  }
};
using Probes = std::set<Probe>;

/// `module` has been through insertHooks, which gave `symbols`.
void addQuickCopy(llvm::Module &module, Symbols &symbols, const std::string &kernel,
                  const Probes &probes, const bool *useIt, const std::atomic<bool> *attention);

} // namespace kloupe::debug
