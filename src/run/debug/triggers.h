// Everything that makes a running kernel stop by itself: breakpoints, watchpoints, findings and
// non-finite results.
#pragma once

#include "debug/breakpoint.h"
#include "debug/listener.h"
#include "debug/watchpoint.h"

#include <list>

namespace kloupe::debug {

class Triggers {
public:
  explicit Triggers(Listener &front) : listener(front) {}

  /// Fails if it finds its place at once, and its condition is wrong there.
  Breakpoint &add(BreakpointRequest request);
  Watchpoint &add(Watchpoint watchpoint);
  /// Each of these fails if there is none with that number.
  Breakpoint &breakpoint(int id);
  void remove(int id);
  void enable(int id, bool on);
  void setCondition(int id, const std::string &condition);
  /// Of breakpoints and watchpoints, in order.
  std::vector<int> numbers() const;

  void programLoaded(Program &program);
  /// Whether any launch could stop, so that programs are worth compiling.
  bool any() const;
  /// The lowest number, from `first` on, at which a launch of this kernel needs the engine.
  std::optional<uint64_t> nextWanted(const Program &program, const std::string &kernel,
                                     uint64_t first) const;
  /// Why a breakpoint has not stopped anything, if it could not have.
  std::optional<std::string> whyIdle(const Breakpoint &breakpoint) const;

  /// Call before running, and after any change. `sites` then holds those that need a look.
  void arm(Execution &execution);
  const std::vector<uint8_t> &sites() const { return armedSites; }
  Probes probesFor(const Program &program, const launch::Launch &launch) const;
  /// Whether the execution's probes can tell all that makes it stop.
  bool mayProbe() const { return probesSuffice; }
  /// Whether `check` would do anything at this statement.
  bool probe(const Event &event, Execution &execution) const;
  /// What the execution must be able to tell.
  Execution::Senses senses() const;
  /// For Observer::loaded.
  std::function<void(engine::Pointer, uint64_t)> readObserver(const Execution &execution);
  void launchEnded();
  /// Call after a jump in time.
  void resynchronize(Execution &execution);

  /// Whether to stop at this event, going forward. It counts hits and prints log messages. While
  /// one work-item steps, the others do not stop at breakpoints.
  std::optional<Stop> check(const Event &event, Execution &execution, bool breakpointsStop);
  /// The same with no side effects, to look into the past. A watchpoint's stop belongs to the
  /// statement before this event, so it counts even if the event itself is not `past`.
  std::optional<Stop> peek(const Event &event, Execution &execution, bool past);

  std::list<Breakpoint> breakpoints;
  std::list<Watchpoint> watchpoints;
  bool stopsAtFindings = true;
  bool checksEveryLaunch = false; ///< Even those with no breakpoint run in the engine.
  bool stopsAtNonFinite = false;

private:
  void bindAll(Breakpoint &breakpoint);
  std::optional<Stop> checkBreakpoints(const Event &event, Execution &execution, bool mayStop);
  std::optional<Stop> checkWatchpoints(Execution &execution, bool backwards);
  std::optional<Stop> checkFault(const Event &event, const Execution &execution) const;

  Listener &listener;
  int nextId = 1;
  std::vector<Program *> programs;
  std::vector<uint8_t> armedSites;
  bool probesSuffice = false;
  bool launchIsNew = true;
  Event previous; ///< The statement that a watchpoint's change is due to.
};

} // namespace kloupe::debug
