// Happens-before, as the work-items of one group know it, for each kind of memory by itself.
//
// Nearly all order comes from barriers, and is just a time for the group and one for each
// sub-group. A work-item has a vector clock only for what it learned by acquiring, or by meeting a
// few others.
#pragma once

#include "device/races/clock.h"
#include "device/races/stamp.h"
#include "device/service.h"
#include "kernel/geometry.h"

#include <map>
#include <unordered_map>

namespace kloupe::engine {

class Tags;

/// One for each flag of `fence`, by the number of its bit.
template <typename Value> using PerMemory = std::array<Value, 3>;
/// What a release hands over.
using Knowledge = PerMemory<VectorClock>;

/// What an atomic object hands to whoever acquires from it.
struct Flag {
  /// By scope, and by the sub-group, group or cluster that the scope of the release took in.
  using Shares = std::map<std::pair<Scope, uint64_t>, Knowledge>;
  Shares shares;
  /// Who stored last, and its own part of `shares`: only that outlasts its next store.
  Stamp head = 0;
  Shares ofHead;
};

/// What the groups of a launch have handed each other, if it runs on one thread.
struct Releases {
  std::unordered_map<const void *, Flag> flags;
  /// For each group that has released beyond itself, when it last did.
  std::unordered_map<uint64_t, Stamp> lastOfGroup;
  uint64_t firstUnfinishedGroup = 0;
  uint64_t steps = 0;
  uint64_t merges = 0;
  /// A limit was passed, and races are no longer looked for.
  bool overflowed = false;
};

/// How a kernel can synchronize, which tells how much the race check must remember.
struct Synchrony {
  Synchrony() = default;
  explicit Synchrony(const KernelInfo &info);

  bool releases = false; ///< It has fences or atomics that do.
  bool releasesBeyondGroup = false;
  bool isFine = false; ///< Something other than a barrier of the whole group orders its accesses.
  bool mixesAtomics = false; ///< They differ in scope, or only some of them write.
  Scope narrowestAtomic = Scope::Device;
  std::vector<Scope> scopes; ///< Those that its atomics and fences use, but for Scope::Item.
};

class Order {
public:
  Order(const StampLayout &stamps, const Synchrony &kernel, const Geometry &shape,
        const abi::Context &state, Releases &shared);

  void startGroup(uint64_t group);

  /// Each orders what these work-items did before with what they do after. `site` may also make it
  /// a fence.
  void barrier(uint32_t fences, const Site *site = nullptr);
  void meet(Items items, uint32_t fences, const Site *site = nullptr);
  /// Adds all that the work-item knows to `into`, and the reverse.
  void release(uint32_t item, Knowledge &into, uint32_t fences = fence::all);
  void acquire(uint32_t item, const Knowledge &from, uint32_t fences = fence::all);

  void fence(uint32_t item, const Site &site, uint32_t fences);
  /// The two halves of an atomic of the current work-item. A store `replaces` the value.
  void readFlag(const Site &site, const abi::Object &object, uint64_t offset);
  void writeFlag(const Site &site, const abi::Object &object, uint64_t offset, bool replaces);

  /// By a barrier of the whole group, or since it is the same work-item's. True of no access, too.
  /// Memory of this group alone also holds the lower stamps of earlier groups.
  bool plainlyPrecedes(Stamp earlier, Stamp access, size_t memory, bool isGroupsOwn) const {
    return (isGroupsOwn ? earlier < epoch[memory]
                        : earlier == 0 || earlier - start < epoch[memory] - start) ||
           layout.sameOwner(earlier, access);
  }
  bool precedesInSubGroup(Stamp earlier, Stamp access, size_t memory) const;
  bool precedesByClock(Stamp earlier, Stamp access, size_t memory) const;
  /// It is of another group, and nothing can order it with any access outside that group.
  bool neverPrecedes(Stamp earlier) const;
  const VectorClock &clockOf(uint32_t item, size_t memory) const;
  /// The sub-group, group or cluster of an access, as a number.
  uint64_t unitOf(Stamp access, Scope scope) const;

  const StampLayout layout;
  Releases &releases;
  Stamp start = 0; ///< Time 0 of this group, which comes before all else in it.
  Stamp now = 0;
  PerMemory<Stamp> epoch{}; ///< The time of the last barrier that fenced this memory.
  /// The last barrier of the whole group, whatever it fenced.
  const Site *lastBarrier = nullptr;
  Stamp lastBarrierTime = 0;
  /// A group synchronized more often than a stamp can count, and races inside it went unchecked.
  bool ranOutOfTime = false;
  Tags *tags = nullptr; ///< The quick form's race check, which hears of barriers.

private:
  /// By scope.
  struct Fences {
    /// What the work-item knew at its last releasing fence, for its later atomics to hand over.
    std::array<Knowledge, scopeCount> released;
    /// What its atomics have read, for a later fence to acquire.
    std::array<Knowledge, scopeCount> seen;
  };

  void tick();
  void merge(Knowledge &into, const Knowledge &from, uint32_t fences = fence::all);
  Knowledge &knownBy(uint32_t item);
  Knowledge snapshot(uint32_t item, uint32_t fences);
  void acquireSeen(uint32_t item, Scope scope, uint32_t fences);
  void keepReleased(uint32_t item, Scope scope, const Knowledge &knowledge);
  template <typename Members> void pool(const Members &members, uint32_t fences, const Site *site);
  template <typename Members>
  void releaseAll(const Members &members, uint32_t fences, const Site *site);
  std::unordered_map<const void *, Flag> &flagsOf(const abi::Object &object);
  void handOver(Flag &flag, const Site &site, uint32_t fences, bool replaces);

  const Synchrony &synchrony;
  const Geometry &geometry;
  const abi::Context &context;
  // Each stays empty until a group needs it.
  std::vector<PerMemory<Stamp>> subGroupEpochs;
  std::vector<Knowledge> known;
  std::unordered_map<uint32_t, Fences> fenced;
  std::unordered_map<const void *, Flag> localFlags;
};

} // namespace kloupe::engine
