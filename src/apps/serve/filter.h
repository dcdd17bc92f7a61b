// Which launches the user has selected with --kernel and --launch.
#pragma once

#include "serve/handler.h"

#include <set>

namespace kloupe::serve {

class Filter {
public:
  /// `kernels` are names or globs. Each of `launches` is a list such as "3", "5-9" or "1,20-".
  /// Either may be empty, and then selects all.
  Filter(std::vector<std::string> kernels, const std::vector<std::string> &launches);

  /// `action` if the launch is selected. Otherwise Pass, up to the next that may be.
  Choice choose(const Request &request, Action action);
  /// Whether a launch of this kernel is selected if its number is.
  bool maySelect(const std::string &kernel) const;
  bool selectsAll() const { return patterns.empty() && numbers.empty(); }
  /// Why nothing was selected among so many launches.
  std::string explainMiss(uint64_t launchCount) const;

private:
  std::vector<std::string> patterns;
  launch::RangeSet numbers;
  std::set<std::string> kernelsSeen;
};

} // namespace kloupe::serve
