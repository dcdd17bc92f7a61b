// A second copy of a kernel's code, for the work-groups in which nothing stops.
//
// Hooks at every statement make a kernel many times slower. The quick copy keeps only those that
// tell whether a breakpoint applies, and a flag chooses between the two for each group. Both are in
// one kernel, so that they share the engine's record of unset bytes and races.
#pragma once

#include "debug/hooks.h"

#include <algorithm>
#include <atomic>
#include <set>

namespace kloupe::debug {

namespace hook {
/// (site), in place of `statement`.
constexpr const char *probe = "__kloupe_debug_probe";
/// (), in a loop, while attention is wanted.
constexpr const char *attend = "__kloupe_debug_attend";
} // namespace hook

/// What it takes to test some breakpoints.
struct Probes {
  std::set<uint32_t> sites;
  std::set<std::string> variables;

  bool covers(const Probes &other) const {
    return std::ranges::includes(sites, other.sites) &&
           std::ranges::includes(variables, other.variables);
  }
};

/// `module` has been through insertHooks, which gave `symbols`.
void addQuickCopy(llvm::Module &module, const Symbols &symbols, const std::string &kernel,
                  const Probes &probes, const bool *useIt, const std::atomic<bool> *attention);

} // namespace kloupe::debug
