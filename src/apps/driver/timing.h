// Times two things against each other on a noisy machine.
//
// They take turns, in the order A B B A, so that drift in clocks and load falls on both alike. Each
// round gives one ratio. The result is the median of the ratios, with the confidence interval that
// order statistics give for any distribution.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kloupe::driver {

struct TimingBudget {
  uint64_t rounds = 0; ///< Exactly so many; zero leaves it to `seconds`.
  double seconds = 2;  ///< Stop after this long, but not before `fewestRounds`.
};

/// Fewer ratios than this have no 99% interval.
constexpr uint64_t fewestRounds = 8;
constexpr int confidencePercent = 99;

struct Timing {
  enum class Verdict : uint8_t { NoDifference, Faster, Slower };

  uint64_t rounds = 0;
  double baseline = 0; ///< The median, in seconds.
  double variant = 0;
  double ratio = 1; ///< The variant's time over the baseline's.
  double low = 1;
  double high = 1;

  /// A difference is measurable if the whole interval lies more than 2% away from 1.
  Verdict verdict() const;
  /// "faster", "slower" or "no measurable difference".
  std::string verdictName() const;
  /// The medians, the ratio and the verdict, as lines of text.
  std::string describe(const std::string &baselineName, const std::string &variantName) const;
};

/// Each function runs its subject once and returns the seconds that it took.
Timing timeInterleaved(const std::function<double()> &baseline,
                       const std::function<double()> &variant, const TimingBudget &budget);

/// The statistics alone. Both lists hold one time for each round.
Timing summarizeTimes(const std::vector<double> &baseline, const std::vector<double> &variant);

/// "1.25 ms".
std::string formatSeconds(double seconds);

} // namespace kloupe::driver
