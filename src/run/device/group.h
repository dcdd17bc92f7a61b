// A resident work-group: its local and private memory, and memory as its work-items see it. This is
// what a kernel's code and its services talk to. It serves one group after another.
#pragma once

#include "device/races/races.h"
#include "device/reporter.h"
#include "device/service.h"
#include "device/tags.h"

#include <any>
#include <typeinfo>

namespace kloupe::engine {

/// A byte of an object.
struct Location {
  const abi::Object &object;
  uint64_t offset;
};

class Group {
public:
  Group(Binding &launch, Reporter &findings, Releases &releases, bool othersRun);
  Group(const Group &) = delete;
  Group &operator=(const Group &) = delete;

  Binding &binding;
  const KernelInfo &info;
  const RunOptions &options;
  Reporter &reporter;
  abi::Context context{};
  Races races;
  uint64_t index = 0;
  /// The groups of its cluster, by rank. It is one of them.
  std::span<const std::unique_ptr<Group>> cluster;
  bool watchStores = false;

  void start(uint64_t number);
  /// Reports what was left undone.
  void finish();
  bool isStopped() const { return context.stop.load(std::memory_order_relaxed) != 0; }

  WorkItem workItem(uint32_t item, uint32_t lane = 0) const {
    return binding.geometry.workItem(index, item * info.lanes + lane);
  }
  /// Where it waits.
  uint32_t siteOf(uint32_t item) const { return static_cast<uint32_t>(states[item]); }
  bool isFinished(uint32_t item) const { return states[item] == abi::itemFinished; }
  bool isWaiting(uint32_t item) const {
    return siteOf(item) != abi::itemFresh && !isFinished(item);
  }
  Operands operands(uint32_t site, uint32_t item) const {
    return {info.sites[site], context.exchanges + item * context.exchangeStride};
  }

  /// What services keep for this group. Each group starts with a new one.
  template <typename State> State &state() {
    std::any &held = serviceStates[&typeid(State)];
    return held.has_value() ? *std::any_cast<State>(&held) : held.emplace<State>();
  }
  /// Runs once all work-items of this group have finished.
  void atFinish(std::function<void()> action) { finishers.push_back(std::move(action)); }

  template <typename Explain> void report(FindingKind kind, uint32_t site, Explain explain) {
    reporter.report(kind, site, explain);
  }

  // Memory, as the current work-item sees it.
  const abi::Object &object(uint32_t id) const { return objects[id]; }
  /// The object that an address leads to. That of null has no bytes.
  Location locate(uint64_t address);
  uint8_t *plane(const Location &at, uint8_t *abi::Object::*which, uint32_t item) const {
    return at.object.*which + (item * context.frameStride & at.object.frameMask) + at.offset;
  }
  /// A read or a write with every check. The site gives its alignment, and may make it atomic. An
  /// invalid one is reported and gives false; a read then gives zeros.
  bool load(uint32_t site, const Location &at, const Carried &value);
  bool store(uint32_t site, const Location &at, const Carried &value);
  /// An atomic of the site's order and scope, on 1, 2, 4 or 8 bytes. Gives the old value.
  uint64_t update(uint32_t site, const Location &at, unsigned size,
                  const std::function<uint64_t(uint64_t)> &change);
  /// Up to its NUL.
  std::string readString(uint32_t site, uint64_t address);

  // The parts of those.
  bool checkAccess(uint32_t site, const Location &at, uint64_t size, bool writes);
  bool isRetired(const abi::Object &object) const {
    return object.retired[context.item * context.frameStride & object.frameMask] != 0;
  }
  /// The variable that the unset bits of these bytes came from, if there are any.
  std::optional<uint32_t> unsetOrigin(const Location &at, uint64_t size) const;
  void noteRead(uint32_t site, const Location &at, uint64_t size);
  void noteWrite(uint32_t site, const Location &at, uint64_t size);

  std::optional<Tags> tags;
  std::vector<abi::ItemState> states;
  std::optional<uint32_t> stoppedItem; ///< It was in a loop, and its position has been noted.

private:
  friend class SavedGroup;
  void allocateLocalMemory();
  void allocateFrames();
  void setShape(const launch::Size3 &own);

  std::vector<abi::Object> objects;
  std::vector<uint64_t> polled;
  std::vector<std::unique_ptr<RaceShadow>> localRaces;
  Zeroed<uint8_t> localMemory; ///< The data, then the origins, then the unset bits.
  Zeroed<uint8_t> frames;
  Zeroed<uint8_t> spills;
  Zeroed<uint8_t> exchanges;
  std::vector<uint16_t> localIds;
  launch::Size3 shape{};
  /// Other groups' objects, at the addresses by which this one reaches them.
  std::map<std::pair<uint32_t, uint32_t>, abi::Object> peerObjects;
  std::map<const std::type_info *, std::any> serviceStates;
  std::vector<std::function<void()>> finishers;
};

} // namespace kloupe::engine
