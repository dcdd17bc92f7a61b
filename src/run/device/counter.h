// The seam by which a profile hears what kernels do. Only code that is compiled with
// Variant::profile calls it, so it costs nothing otherwise.
#pragma once

#include "kernel/counting_plan.h"
#include "kernel/front_end.h"

#include <span>

namespace kloupe::engine {

/// Counts for one Group, and so for one thread. It must not throw.
class Counter {
public:
  virtual ~Counter() = default;

  /// For each work-item, the words that it has left and that are yet to be counted; see Stretch.
  std::vector<std::vector<uint64_t>> words;
  /// Of a warp. A step never runs work-items of two.
  uint32_t lanes = 1;
  uint32_t currentWarp = 0; ///< Whose accesses are being counted, if the plan has stretches.

  // These come before and after each work-group.
  virtual void start() = 0;
  virtual void finish() = 0;
  /// Some of this warp's work-items have run.
  virtual void advance(uint32_t warp) = 0;

  // Code that runs whole waves leaves no words. It names the probe, with a bit for each active
  // lane.
  virtual void execute(uint32_t probe, uint64_t active) = 0;
  virtual void access(uint32_t probe, uint64_t active, std::span<const uint64_t> addresses) = 0;
  /// With the lanes that go each way.
  virtual void branch(uint32_t probe, std::span<const uint64_t> ways) = 0;
  /// With the lanes that leave it by its second way.
  virtual void runStretch(uint32_t stretch, uint64_t active, uint64_t second) = 0;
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

// Those by which a row tells what it does. One work-item's code calls them with (stretch, whether
// it takes the second way) and (probe, item, address), and widening gives them these forms.
constexpr unsigned countedRowLanes = 32;
constexpr const char *countStretchSymbol = "kloupe.count_stretch";
void countStretch(uint32_t stretch, uint32_t active, uint32_t second) noexcept;
constexpr const char *countAccessSymbol = "kloupe.count_access";
void countAccess(uint32_t probe, uint32_t item, uint32_t active,
                 const uint64_t *addresses) noexcept;

} // namespace kloupe::engine
