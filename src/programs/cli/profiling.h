// What other commands take from profiles: coverage for `run` and `check`, and `diff` of two.
#pragma once

#include "cli/command.h"

#include <functional>

namespace kloupe::cli {

/// The option --lcov.
class Coverage {
public:
  void declare(Arguments &arguments);
  bool isWanted() const { return !path.empty(); }
  /// Gives what `work` gives, and writes the coverage of the launches that it runs.
  int around(const std::function<int()> &work) const;

private:
  std::string path;
};

/// The option --fail-on, and the comparison itself.
class ProfileDiff {
public:
  void declare(Arguments &arguments);
  bool appliesTo(const std::string &oldPath, const std::string &newPath) const;
  int run(const std::string &oldPath, const std::string &newPath, bool json,
          const std::string &outputPath) const;

private:
  std::string limits;
};

} // namespace kloupe::cli
