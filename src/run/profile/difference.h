// Compares two profiles that `kloupe profile --json` has written.
#pragma once

#include "profile/profile.h"
#include "render/json.h"

namespace kloupe::profile {

/// The counts of a profile, as they are read back.
struct Saved {
  struct Part {
    std::string kernel;
    Where where; ///< Nothing for a whole kernel.
    std::string text;
    Counts counts;
  };

  /// Whether a file begins as a profile does.
  static bool isOne(std::string_view text);
  /// Fails, with the place, if it is malformed.
  static Saved parse(std::string_view text);

  std::vector<Part> kernels;
  std::vector<Part> lines;
};

/// A count that must not grow by more than so many percent.
struct Limit {
  /// "global_sectors", "local_passes=5" or "any".
  static std::vector<Limit> parse(std::string_view list);

  size_t count = 0; ///< As in countNames.
  double percent = 0;
};

class Difference {
public:
  /// Kernels are paired by name, or if there is one of each. Lines are paired by their text.
  Difference(const Saved &before, const Saved &after, std::span<const Limit> limits);

  bool isSame() const { return kernels.empty() && lines.empty(); }
  /// One sentence for each limit that a kernel has passed.
  std::vector<std::string> failures;

  void writeText(Output &output) const;
  void writeJson(render::Json &json) const;

private:
  /// One of the two may be null.
  struct Change {
    const Saved::Part *before;
    const Saved::Part *after;

    const Saved::Part &latest() const { return after ? *after : *before; }
    std::string_view status() const { return !before ? "added" : !after ? "removed" : "changed"; }
    /// The counts that differ, as their number, old value and new value.
    std::vector<std::tuple<size_t, uint64_t, uint64_t>> counts() const;
  };

  static std::vector<Change> changesOf(std::span<const Saved::Part> before,
                                       std::span<const Saved::Part> after, bool byName);

  std::vector<Change> kernels;
  std::vector<Change> lines;
};

} // namespace kloupe::profile
