#include "launch/range_set.h"
#include "replay/timing.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace kloupe {
namespace {

using Bits = std::bitset<128>;
using Verdict = replay::Timing::Verdict;

Bits bitsOf(launch::Range range) {
  return ~(Bits().set() << (range.end - range.begin)) << range.begin;
}

Bits bitsOf(const launch::RangeSet &set) {
  Bits bits;
  for (const launch::Range &range : set.ranges()) {
    EXPECT_TRUE(range.begin < range.end && (bits << 1 >> range.begin).none())
        << "ranges must be sorted and apart";
    bits |= bitsOf(range);
  }
  return bits;
}

TEST(RangeSet, AgreesWithABitSet) {
  std::mt19937 random(1);
  const auto anyRange = [&] {
    const uint64_t begin = random() % 50;
    return launch::Range{begin, begin + (random() % 8)};
  };
  for (int trial = 0; trial < 500; ++trial) {
    launch::RangeSet set;
    Bits model;
    for (int step = 0; step < 12; ++step) {
      const launch::Range added = anyRange();
      const launch::Range window = anyRange();
      set.add(added);
      model |= bitsOf(added);
      ASSERT_EQ(set.covers(window), (bitsOf(window) & ~model).none());
      const uint64_t shift = random() % 60;
      set.add(set.slice(window), shift);
      model |= (model & bitsOf(window)) >> window.begin << shift;
      ASSERT_EQ(bitsOf(set), model);
    }
  }
}

TEST(Timing, TheIntervalIsThatOfTheSignTest) {
  // Published tables give the 4th and 17th of 20 samples for 99%.
  std::vector<double> variant;
  for (int rank = 20; rank > 0; --rank)
    variant.push_back(rank);
  const replay::Timing timing = replay::summarizeTimes(std::vector(20, 1.0), variant);
  EXPECT_EQ(std::tuple(timing.low, timing.ratio, timing.high), std::tuple(4.0, 10.5, 17.0));
}

TEST(Timing, DriftAndOutliersHideNoDifferenceAndMakeNone) {
  std::mt19937 random(1);
  for (const auto &[factor, expected] :
       {std::pair(1.0, Verdict::NoDifference), {0.9, Verdict::Faster}, {1.1, Verdict::Slower}}) {
    double drift = 1;
    const auto sample = [&](double cost) {
      drift *= 1.01;
      return cost * drift * (1 + (0.0005 * (random() % 100))) * (random() % 20 == 0 ? 10 : 1);
    };
    EXPECT_EQ(replay::timeInterleaved([&] { return sample(1); },
                                      [&, cost = factor] { return sample(cost); }, {.rounds = 100})
                  .verdict(),
              expected);
  }
}

} // namespace
} // namespace kloupe
