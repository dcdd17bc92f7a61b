// An mbarrier object. Its counts are its eight bytes of shared memory. What its phases hand over,
// and the copies that they track, are kept beside it for the whole cluster.
#pragma once

#include "front/ptx/async/flights.h"
#include "front/ptx/service_call.h"

namespace kloupe::engine::ptx {

/// What one operation does to the counts, in this order.
struct BarrierChange {
  int64_t transactions = 0;
  uint32_t drops = 0; ///< From the arrivals that later phases expect.
  uint32_t arrivals = 0;
  bool releases = false;
  /// These end with the current phase.
  Flights flights;
  bool tracksCopies = false; ///< So do the thread's cp.async operations so far.
};

/// The site at which an instruction changes a barrier.
uint32_t addBarrierAccess(Lifter &lifter, const Instruction &instruction);
/// As the current thread. Gives the state from before, for test_wait and pending_count.
uint64_t changeBarrier(Group &group, uint32_t site, uint64_t address, BarrierChange change);

constexpr Usage barrierUsage{.read = true, .written = true, .atomic = true, .granule = 8};

void liftBarrierOperation(Lifter &lifter, Instruction &instruction);
/// cp.async.mbarrier.arrive
void liftCopyArrival(Lifter &lifter, Instruction &instruction);
/// mapa and getctarank
void liftPeerAddress(Lifter &lifter, Instruction &instruction);
/// barrier.cluster
void liftClusterBarrier(Lifter &lifter, Instruction &instruction);

} // namespace kloupe::engine::ptx
