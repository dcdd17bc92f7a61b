// Asynchronous accesses between their start and the wait that ends them.
//
// The data moves at once, which is one of the orders that a correct kernel must allow. Only the
// race check treats the access as still running: nothing is ordered after it until it has landed.
#pragma once

#include "device/races/in_flight.h"

#include <deque>

namespace kloupe::engine::ptx {

struct Flight {
  uint32_t site = 0;
  uint32_t size = 0;
  uint64_t address = 0; ///< As the thread that started it reaches it.
  /// What the access counts as once it has landed. Zero for one that the thread makes just then.
  Stamp stamp = 0;
};
using Flights = std::vector<Flight>;

/// Makes the checked access that the current thread has just made a flight, if races are looked
/// for.
void takeOff(Group &group, uint32_t site, const Location &at, uint32_t size, Flights &flights,
             Stamp stamp = 0);
void land(Group &group, uint32_t item, const Flight &flight);

/// The flights of one thread or warpgroup that commit_group and wait_group end, oldest first.
class FlightQueue {
public:
  /// `batch` is the number of commits before them.
  void add(Group &group, uint32_t item, const Flights &flights, uint64_t batch);
  void landBefore(Group &group, uint32_t item, uint64_t batch);
  /// How many have ever been added, which names the flights so far for landFirst.
  uint64_t count() const { return landed + entries.size(); }
  void landFirst(Group &group, uint32_t item, uint64_t number);
  bool reaches(uint32_t site, uint64_t address, uint64_t size) const;

private:
  std::deque<std::pair<Flight, uint64_t>> entries;
  uint64_t landed = 0;
};

enum class Traffic : uint8_t {
  Copies,     ///< cp.async
  BulkReads,  ///< The source of a bulk copy to global memory.
  BulkWrites, ///< Its target.
  Products,   ///< wgmma. The first thread of a warpgroup has the queue.
};

/// What one block keeps.
class Queues {
public:
  static Queues &of(Group &group);

  FlightQueue &queue(Traffic traffic, uint32_t item) { return queues[{traffic, item}]; }
  /// The reads and writes of bulk copies share their commits.
  uint64_t &commits(Traffic traffic, uint32_t item) {
    return counts[{traffic == Traffic::BulkWrites ? Traffic::BulkReads : traffic, item}];
  }
  /// Queues flights of the current thread.
  void add(Group &group, Traffic traffic, const Flights &flights);
  /// Lands all of `owner` but those of the current thread's last `kept` commits.
  void wait(Group &group, Traffic traffic, uint32_t owner, uint64_t kept);
  /// The thread whose queue has a flight from this site to some of these bytes.
  std::optional<uint32_t> ownerOf(uint32_t site, uint64_t address, uint64_t size) const;

private:
  using Key = std::pair<Traffic, uint32_t>;
  std::map<Key, FlightQueue> queues;
  std::map<Key, uint64_t> counts;
  bool isWatched = false;
};

/// A service that starts flights, and words what gets in their way.
class FlyingService : public AsyncService {
public:
  /// `wait` names the instruction that ends its flights. With `ownerWaits`, no other thread can.
  FlyingService(std::string_view wait, bool ownerWaits) : cure(wait), isOwners(ownerWaits) {}

  void reportUnawaited(Group &group, const abi::Object &object, const Race &race) const final;

private:
  std::string_view cure;
  bool isOwners;
};

} // namespace kloupe::engine::ptx
