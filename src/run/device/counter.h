// The seam by which a profile hears what kernels do. Only code that is compiled with
// Variant::profile calls it, so it costs nothing otherwise.
#pragma once

#include "kernel/counting_plan.h"
#include "kernel/front_end.h"

#include <bit>
#include <span>

namespace kloupe::engine {

/// How often one stretch has run.
struct Runs {
  uint64_t items = 0;
  uint64_t warps = 0;
  // Of the branch at its end, if warps run whole.
  uint64_t branches = 0;
  uint64_t divergent = 0;
  std::array<uint64_t, 2> ways{};

  [[gnu::always_inline]] void enter(uint64_t active) {
    items += std::popcount(active);
    ++warps;
  }
  /// With the lanes that go each way.
  [[gnu::always_inline]] void leave(uint64_t first, uint64_t second) {
    ways[0] += std::popcount(first);
    ways[1] += std::popcount(second);
    branches += (first | second) != 0;
    divergent += std::min(first, second) != 0;
  }
};

/// Counts for one Group, and so for one thread. It must not throw.
class Counter {
public:
  virtual ~Counter() = default;

  /// For each work-item, the words that it has left and that are yet to be counted; see Stretch.
  std::vector<std::vector<uint64_t>> words;
  std::vector<Runs> runs; ///< By stretch.
  /// Of a warp. A step never runs work-items of two.
  uint32_t lanes = 1;

  // These come before and after each work-group.
  virtual void start() = 0;
  virtual void finish() = 0;
  /// Some of this warp's work-items have run.
  virtual void advance(uint32_t warp) = 0;

  /// For code that runs whole warps, and so leaves no words. There are 32 addresses, or 64 for a
  /// longer warp, but only those with a bit in `active` count.
  virtual void access(uint32_t probe, uint32_t warp, uint64_t active,
                      const uint64_t *addresses) = 0;
};

/// While one exists, it hears of every launch of the process, one at a time.
class Counting {
public:
  Counting();
  virtual ~Counting();
  Counting(const Counting &) = delete;
  Counting &operator=(const Counting &) = delete;

  /// Null if there is none.
  static Counting *current();

  /// For a kernel that does not ask for a size itself.
  virtual unsigned warpSize() const = 0;
  /// Throws Unsupported if the kernel has no plan.
  virtual void begin(const FrontEnd &frontEnd, const Kernel &kernel) = 0;
  /// Any thread may call this. The counter lasts until `discard` or `end`.
  virtual Counter &counterFor(Group &group) = 0;
  /// The launch starts again, so nothing so far counts.
  virtual void discard() = 0;
  virtual void end(std::span<const findings::Finding> found) = 0;
};

/// The same code, which has a Counter whenever it runs.
std::unique_ptr<Code> withCounting(std::unique_ptr<Code> code, CountingPlan plan);
/// Null unless the code came from withCounting.
const CountingPlan *planOf(const Kernel &kernel);
/// That of the code which this thread is running.
Counter &runningCounter();

/// The entry point by which compiled code leaves a word.
constexpr const char *leaveWordSymbol = "kloupe.leave_word";
void leaveWord(abi::Context *context, uint64_t word) noexcept;

// Those by which a row, which is a whole warp, tells what it does. One work-item's code calls them
// with (stretch, whether it takes the second way) and (probe, item, address), and widening gives
// them these forms.
constexpr const char *countStretchSymbol = "kloupe.count_stretch";
using CountStretch = void(uint32_t stretch, uint64_t active, uint64_t second);
CountStretch *chooseCountStretch();
constexpr const char *countAccessSymbol = "kloupe.count_access";
void countAccess(uint32_t probe, uint32_t warp, uint64_t active,
                 const uint64_t *addresses) noexcept;

} // namespace kloupe::engine
