// One thread's share of a launch. It runs a work-group at a time, owns that group's local and
// private memory, and answers the calls of the generated code.
#pragma once

#include "device/binding.h"
#include "device/explain.h"

#include <cstring>

namespace kloupe::engine {

struct DebugEvents;

/// A byte of an object.
struct Location {
  const abi::Object &object;
  uint64_t offset;
};

/// A work-item's operands at a site.
class Operands {
public:
  Operands(const Site &where, uint8_t *exchange) : site(where), bytes(exchange) {}

  size_t size() const { return site.operands.size(); }
  const Operand &shape(size_t index) const { return site.operands[index]; }
  /// A lane, zero-extended.
  uint64_t bits(size_t index, unsigned lane = 0) const {
    uint64_t value = 0;
    const Operand &operand = shape(index);
    std::memcpy(&value, bytes + operand.offset + size_t{lane} * operand.laneSize,
                std::min(operand.laneSize, 8U));
    return value;
  }
  abi::Exchange &result() const { return *reinterpret_cast<abi::Exchange *>(bytes); }
  void answer(uint64_t value) const { std::memcpy(result().value, &value, sizeof value); }

private:
  const Site &site;
  uint8_t *bytes;
};

class Worker {
public:
  /// `isAlone` if no other thread runs this launch.
  Worker(Binding &launch, const RunOptions &settings, bool isAlone);
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;

  Binding &binding;
  const KernelInfo &info;
  const RunOptions &options;
  abi::Context context{};
  Races races;
  const DebugEvents *events = nullptr;
  bool watchStores = false;

  /// A finding's first occurrence on this thread, and its count.
  struct Record {
    Finding finding;
    uint64_t group = 0;
  };
  std::vector<Record> records;
  std::vector<Position> positions;
  std::string printed;
  bool printedTooMuch = false;
  bool copiedTooMuch = false;
  /// The result would depend on the timing of threads: the launch must start again on one.
  bool mustRunAlone = false;
  /// The same holds as soon as there is any finding.
  bool findingsNeedOrder = false;
  uint64_t group = 0;

  /// False if it was stopped before the end.
  bool runGroup(uint64_t index);
  bool isStopped() const { return context.stop.load(std::memory_order_relaxed) != 0; }
  void runAlone();

  // Memory, as the current work-item sees it.
  Location locate(uint64_t address) const;
  uint32_t idOf(const abi::Object &object) const { return &object - objects.data(); }
  uint8_t *plane(const Location &at, uint8_t *abi::Object::*which, uint32_t item) const {
    return at.object.*which + (item * context.frameStride & at.object.frameMask) + at.offset;
  }
  /// For accesses that the runtime makes. Reports an invalid one.
  bool checkAccess(uint32_t site, const Location &at, uint64_t size, bool writes);
  /// The variable that the unset bits of these bytes came from, if there are any.
  std::optional<uint32_t> unsetOrigin(const Location &at, uint64_t size) const;
  void noteRead(uint32_t site, const Location &at, uint64_t size);
  void noteWrite(const Location &at, uint64_t size);

  Operands operands(uint32_t site, uint32_t item) const {
    return {info.sites[site], context.exchanges + item * context.exchangeStride};
  }
  void service(uint32_t site);

  // Findings. `explain` is only called for the first of a kind at a site.
  template <typename Explain> void report(FindingKind kind, uint32_t site, Explain explain) {
    if (!wants(kind))
      return;
    const auto [slot, isNew] = recordAt.try_emplace(keyOf(kind, site), records.size());
    if (!isNew)
      ++records[slot->second].finding.count;
    if (isNew || events)
      record(kind, site, isNew, [&](Finding &finding) { explain(finding); });
  }
  void reportBadAccess(uint32_t site, const BadAccess &access);
  void reportUnset(uint32_t site, uint32_t origin);
  void reportRace(const abi::Object &object, uint64_t offset, uint64_t size,
                  const RaceAccess &first, const RaceAccess &second);

private:
  /// Work-items of the current group, by linear local id.
  using Items = std::vector<uint32_t>;
  struct PendingCopy {
    uint32_t site;
    uint64_t event;
    uint64_t target;
    uint64_t source;
    uint64_t count;
    uint64_t targetStride;
    uint64_t sourceStride;
  };

  void allocateLocalMemory();
  void allocateFrames();
  void startGroup();
  void step(uint32_t begin, uint32_t end) { binding.kernel.code->step(&context, begin, end); }
  uint32_t siteOf(uint32_t item) const { return static_cast<uint32_t>(states[item]); }
  bool isWaiting(uint32_t item) const {
    return siteOf(item) != abi::itemFresh && siteOf(item) != abi::itemFinished;
  }
  bool agree(uint32_t begin, uint32_t end) const;
  bool advance();
  void release(uint32_t begin, uint32_t end);
  void complete(uint32_t site, const Items &items);
  void reportDivergence(uint32_t begin, uint32_t end);
  void requireSameOperands(uint32_t site, const Items &items, size_t first, size_t count);
  void notePosition(uint32_t site, uint32_t item, bool waiting);

  // Each service has a file of its own.
  void collective(uint32_t site, const Items &items);
  void startCopy(uint32_t site, const Items &items);
  void copyElement(uint32_t site, const Location &to, const Location &from);
  void finishCopy(const PendingCopy &copy);
  void waitForCopies(uint32_t site);
  void reportMissingWaits();
  void print(uint32_t site);
  std::string readString(uint32_t site, uint64_t address);
  void accessImage(uint32_t site);

  bool wants(FindingKind kind) const;
  static uint64_t keyOf(FindingKind kind, uint32_t site) {
    return uint64_t{site} << 8 | static_cast<uint8_t>(kind);
  }
  void record(FindingKind kind, uint32_t site, bool isNew,
              const std::function<void(Finding &)> &explain);

  Explainer explainer;
  std::vector<abi::Object> objects;
  std::vector<std::unique_ptr<RaceShadow>> localRaces;
  Zeroed<uint8_t> localMemory; ///< The data, then the origins, then the unset bits.
  Zeroed<uint8_t> frames;
  Zeroed<uint8_t> spills;
  Zeroed<uint8_t> exchanges;
  std::vector<abi::ItemState> states;
  std::vector<uint16_t> localIds;
  launch::Size3 shape{};
  bool diverged = false;
  std::optional<uint32_t> stoppedItem;
  std::vector<PendingCopy> pendingCopies;
  uint64_t lastEvent = 0;
  std::unordered_map<uint64_t, size_t> recordAt;
};

/// Puts the workers' findings, positions and text together, as one thread would have found them.
void gather(std::span<const std::unique_ptr<Worker>> workers, Result &result);

} // namespace kloupe::engine
