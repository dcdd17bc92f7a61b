// The parts of the launch and replay rooms that the program cannot be made to show.
#include "driver/timing.h"
#include "launch/range_set.h"
#include "protocol/messages.h"
#include "protocol/validate.h"
#include "serve/write_watch.h"
#include "support/files.h"

#include <gtest/gtest.h>

#include <bitset>
#include <numeric>
#include <random>

namespace kloupe {
namespace {

using Bits = std::bitset<128>;
using Verdict = driver::Timing::Verdict;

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

TEST(Wire, LongSequencesArriveWholeAndAClaimAloneTakesNoMemory) {
  std::vector<uint32_t> numbers(5'000'011);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::string bytes = wire::toBytes(numbers);
  wire::StringSource whole{bytes};
  EXPECT_TRUE(wire::take<std::vector<uint32_t>>(whole) == numbers);

  const std::string claim = wire::toBytes(uint64_t{1} << 60);
  wire::StringSource flat{claim};
  wire::StringSource nested{claim};
  EXPECT_THROW(wire::take<std::string>(flat), Error);
  EXPECT_THROW(wire::take<std::vector<launch::Unit>>(nested), Error);
}

TEST(WriteWatch, FindsExactlyTheBytesThatChanged) {
  std::mt19937 random(1);
  std::vector<uint8_t> room(600'000);
  const std::span<uint8_t> memory = std::span(room).subspan(77);
  serve::WriteWatch watch(memory);
  for (int round = 0; round < 40; ++round) {
    launch::RangeSet changed;
    for (const uint64_t near : {uint64_t{0}, uint64_t{random() % 590'000}, memory.size() - 600}) {
      const uint64_t begin = near + (random() % 300);
      changed.add({begin, begin + (random() % 300)});
    }
    for (const launch::Range &range : changed.ranges())
      for (uint64_t at = range.begin; at < range.end; ++at)
        ++memory[at];
    ASSERT_TRUE(watch.takeChanges(1) == changed) << round;
  }
}

TEST(Patch, AUnitWithAChangeCountsWhole) {
  std::mt19937 random(1);
  for (const uint64_t unit : {1, 2, 4, 16}) {
    const std::vector<uint8_t> before(3000);
    std::vector<uint8_t> after = before;
    launch::RangeSet wanted;
    for (int change = 0; change < 300; ++change) {
      const uint64_t at = random() % (change % 2 == 0 ? 700 : after.size());
      after[at] = 1;
      const uint64_t begin = (at + 5) / unit * unit;
      wanted.add({std::max<uint64_t>(begin, 5), std::min(begin + unit, after.size() + 5)});
    }
    launch::RangeSet found;
    protocol::addDifferences(found, before, after, 5, unit);
    EXPECT_TRUE(found == wanted) << unit;
  }
}

/// It comes from a seed of the fuzzer, so this also notices when the seeds no longer decode.
launch::Launch seededLaunch() {
  const Bytes seed = readFile("../../fuzz/data/layer_messages/capture");
  for (wire::StringSource source{seed.text()};;) {
    const auto message = wire::take<protocol::Message>(source);
    if (const auto *inputs = std::get_if<protocol::RecordInputs>(&message))
      return inputs->launch;
  }
}

TEST(Messages, ADamagedLaunchIsRefused) {
  using namespace launch;
  const Launch sound = seededLaunch();
  protocol::validate(sound);
  const std::vector<void (*)(Launch &)> damages{
      [](Launch &it) { it.dimensions = 4; },
      [](Launch &it) { it.global[2] = 2; },
      [](Launch &it) { (*it.local)[0] = 0; },
      [](Launch &it) { it.memory.pop_back(); },
      [](Launch &it) { it.memory[0].written.add({0, 17}); },
      [](Launch &it) { it.memory[0].element = static_cast<Scalar>(11); },
      [](Launch &it) { std::get<BufferArgument>(it.arguments[0]).size = UINT64_MAX; },
      [](Launch &it) { std::get<ImageArgument>(it.arguments[3]).image.width += uint64_t{1} << 63; },
      [](Launch &it) { std::get<ValueArgument>(it.arguments[6]).bytes.pop_back(); }};
  for (size_t index = 0; index < damages.size(); ++index) {
    Launch damaged = sound;
    damages[index](damaged);
    EXPECT_THROW(protocol::validate(damaged), Error) << index;
  }
}

TEST(Timing, TheIntervalIsThatOfTheSignTest) {
  // Published tables give the 4th and 17th of 20 samples for 99%.
  std::vector<double> variant;
  for (int rank = 20; rank > 0; --rank)
    variant.push_back(rank);
  const driver::Timing timing = driver::summarizeTimes(std::vector(20, 1.0), variant);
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
    EXPECT_EQ(driver::timeInterleaved([&] { return sample(1); },
                                      [&, cost = factor] { return sample(cost); }, {.rounds = 100})
                  .verdict(),
              expected);
  }
}

} // namespace
} // namespace kloupe
