#include "driver/timing.h"

#include "support/error.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace kloupe::driver {
namespace {

/// Two builds of one source differ by about this much, through where their code and data land.
constexpr double leastEffect = 1.02;
constexpr uint64_t mostRounds = 2000;
/// Stands in for a time too short for the clock.
constexpr double tick = 1e-9;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// How many of `count` sorted samples lie outside the median's interval on each side: the sign
/// test.
size_t trimmedTail(size_t count) {
  const double allowed = (100 - confidencePercent) / 200.0;
  const auto n = static_cast<double>(count);
  double tail = 0;
  for (size_t below = 0;; ++below) {
    const auto k = static_cast<double>(below);
    tail += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) -
                     (n * std::log(2.0)));
    if (tail > allowed)
      return below - 1;
  }
}

void requireEnough(uint64_t rounds) {
  if (rounds < fewestRounds)
    fail("an interval needs at least {} rounds, not {}", fewestRounds, rounds);
}

} // namespace

Timing summarizeTimes(const std::vector<double> &baseline, const std::vector<double> &variant) {
  requireEnough(baseline.size());
  std::vector<double> ratios(baseline.size());
  for (size_t round = 0; round < ratios.size(); ++round)
    ratios[round] = std::max(variant[round], tick) / std::max(baseline[round], tick);
  std::ranges::sort(ratios);
  const size_t tail = trimmedTail(ratios.size());
  return {ratios.size(),  median(baseline), median(variant),
          median(ratios), ratios[tail],     ratios[ratios.size() - 1 - tail]};
}

Timing timeInterleaved(const std::function<double()> &baseline,
                       const std::function<double()> &variant, const TimingBudget &budget) {
  if (budget.rounds != 0)
    requireEnough(budget.rounds);
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const auto wantsMore = [&](uint64_t done) {
    if (budget.rounds != 0)
      return done < budget.rounds;
    const std::chrono::duration<double> spent = Clock::now() - start;
    return done < fewestRounds || (done < mostRounds && spent.count() < budget.seconds);
  };
  std::vector<double> baselineTimes;
  std::vector<double> variantTimes;
  for (uint64_t round = 0; wantsMore(round); ++round) {
    if (round % 2 == 0)
      baselineTimes.push_back(baseline());
    variantTimes.push_back(variant());
    if (round % 2 != 0)
      baselineTimes.push_back(baseline());
  }
  return summarizeTimes(baselineTimes, variantTimes);
}

Timing::Verdict Timing::verdict() const {
  if (low > leastEffect)
    return Verdict::Slower;
  return high < 1 / leastEffect ? Verdict::Faster : Verdict::NoDifference;
}

std::string Timing::verdictName() const {
  if (verdict() == Verdict::NoDifference)
    return "no measurable difference";
  return verdict() == Verdict::Faster ? "faster" : "slower";
}

std::string Timing::describe(const std::string &baselineName,
                             const std::string &variantName) const {
  std::string text =
      fmt::format("baseline  median {:>9}  {}\nvariant   median {:>9}  {}\n",
                  formatSeconds(baseline), baselineName, formatSeconds(variant), variantName);
  text += fmt::format("ratio     {:.3f} ({}% interval {:.3f} to {:.3f}, {} rounds)\n", ratio,
                      confidencePercent, low, high, rounds);
  if (verdict() == Verdict::NoDifference)
    return text + verdictName() + "\n";
  return text +
         fmt::format("the variant is {:.2f}x {}\n", std::max(ratio, 1 / ratio), verdictName());
}

std::string formatSeconds(double seconds) {
  if (seconds >= 1)
    return fmt::format("{:.2f} s", seconds);
  if (seconds >= 1e-3)
    return fmt::format("{:.2f} ms", seconds * 1e3);
  return seconds >= 1e-6 ? fmt::format("{:.2f} us", seconds * 1e6)
                         : fmt::format("{:.2f} ns", seconds * 1e9);
}

} // namespace kloupe::driver
