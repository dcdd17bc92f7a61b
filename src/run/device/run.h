// What a run is asked to do, and what comes of it.
#pragma once

#include "findings/finding.h"
#include "kernel/signature.h"

#include <atomic>
#include <functional>

namespace kloupe::engine {

using findings::CallStack;
using findings::Finding;
using findings::FindingKind;
using findings::Position;

class DeviceMemory;

struct Checks {
  bool memory = true; ///< Every kind of finding but the two below.
  bool races = true;
  bool uninitialized = true;
  bool sameValueRaces = false; ///< Also report work-items that store one value in one place.
  bool nan = false;            ///< Also report where NaNs arise.

  /// "all", "none", or a list of "memory", "races", "uninitialized", "same-value-races" and "nan".
  static Checks parse(std::string_view list);
};

struct RunOptions {
  Checks checks;
  unsigned threads = 0; ///< Zero takes one for each core.
  unsigned subGroupSize = 32;
  bool lockStep = false;      ///< Run each warp of PTX in lock-step, whatever its target.
  bool trackReads = false;    ///< Fill in Result::read.
  bool trackAccesses = false; ///< Fill in Result::accessed.
  /// Allocations that outlive the launch. Arguments, and pointers in memory, may lead into them.
  DeviceMemory *memory = nullptr;
  double timeoutSeconds = 0;
  /// The run fails at its start if the checks' shadow memory could grow beyond this many bytes.
  uint64_t shadowLimit = UINT64_MAX;
  /// Stops the run once it is true. A signal handler may set it.
  const std::atomic<bool> *cancel = nullptr;
  /// Called a few times a second, on the thread that called run().
  std::function<void(uint64_t groupsDone, uint64_t groups)> progress;
  /// Receives the text of each printf, in a fixed order, on any one thread at a time, and must not
  /// throw. Without it the text goes to Result::printed.
  std::function<void(std::string_view)> print;
  /// If not empty, only these groups run: x + groupsX * (y + groupsY * z), in ascending order.
  std::vector<uint64_t> groups;
};

enum class Outcome : uint8_t { Finished, TimedOut, Cancelled };

/// What a launch did to one allocation of RunOptions::memory.
struct Accessed {
  uint64_t address = 0;
  launch::RangeSet read;
  launch::RangeSet written; ///< By plain stores.
  launch::RangeSet updated; ///< By atomics.
  CallStack reader;         ///< Where it was first read, if it was.
  CallStack writer;
};

struct Result {
  Outcome outcome = Outcome::Finished;
  std::vector<Finding> findings; ///< In the order in which they first happened.
  std::vector<Position> positions;
  std::string printed;
  std::vector<std::string>
      warnings; ///< What is doubtful but no finding, and limits that the checks met.
  std::vector<launch::RangeSet> read; ///< For each memory, the bytes read before being written.
  std::vector<Accessed> accessed;
  launch::Size3 localSize{}; ///< The launch's own, or the one that the engine chose.
  uint64_t groups = 0;
  uint64_t groupsDone = 0;
  unsigned rowLanes = 1; ///< How many work-items ran at once.
  double compileSeconds = 0;
  double kernelSeconds = 0;
};

} // namespace kloupe::engine
