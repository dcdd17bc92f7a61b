// How one thread counts and keeps what its groups find and print.
#pragma once

#include "device/events.h"
#include "device/explain.h"

#include <set>

namespace kloupe::engine {

class Reporter {
public:
  Reporter(const Binding &launch, const DebugEvents *debugger)
      : explainer(launch), events(debugger), binding(launch) {}

  const Explainer explainer;
  const DebugEvents *events;
  Group *group = nullptr; ///< The one that is running. Findings are of its current work-item.
  /// The result would depend on the timing of threads: the launch must start again on one.
  bool mustRunAlone = false;
  /// The same holds as soon as there is any finding.
  bool findingsNeedOrder = false;

  /// `explain` words the finding. It is only called for the first of a kind at a site.
  template <typename Explain> void report(FindingKind kind, uint32_t site, Explain explain) {
    if (!wants(kind))
      return;
    const auto [slot, isNew] = recordAt.try_emplace(keyOf(kind, site), records.size());
    if (!isNew)
      ++records[slot->second].finding.count;
    if (isNew || events)
      record(kind, site, isNew, [&](Finding &finding) { explain(finding); });
  }
  void badAccess(uint32_t site, const BadAccess &access);
  void unsetUse(uint32_t site, uint32_t origin);
  void race(const abi::Object &object, const Race &race);
  /// Something doubtful that is no finding. Each is said once, with the place of `site` unless that
  /// is 0.
  void warn(uint32_t site, std::string_view text);
  /// Of a work-item, when the run has been stopped.
  void notePosition(uint32_t site, uint32_t item, bool waiting);
  /// False if the kernel has printed too much, and the text was cut.
  bool print(std::string text);
  uint64_t roomToPrint() const;
  void runAlone();

  /// Puts the threads' findings, positions and text together, as one thread would have found them.
  static void gather(std::span<Reporter *const> reporters, Result &result);

private:
  /// A finding's first occurrence on this thread, and its count.
  struct Record {
    Finding finding;
    uint64_t cluster = 0;
  };

  bool wants(FindingKind kind) const;
  static uint64_t keyOf(FindingKind kind, uint32_t site) {
    return uint64_t{site} << 8 | static_cast<uint8_t>(kind);
  }
  void record(FindingKind kind, uint32_t site, bool isNew,
              const std::function<void(Finding &)> &explain);

  const Binding &binding;
  std::vector<Record> records;
  std::unordered_map<uint64_t, size_t> recordAt;
  std::map<uint32_t, std::set<std::string, std::less<>>> warnings;
  std::vector<Position> positions;
  std::string printed;
  /// While other threads run, the text of each cluster waits for its turn.
  std::map<uint64_t, std::string> held;
  uint64_t heldBytes = 0;
};

} // namespace kloupe::engine
