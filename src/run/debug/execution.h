// One launch under the debugger, as a line in time that can be travelled both ways.
//
// The engine takes the same steps on every run. So a moment is a count of steps, and going back is
// restoring a checkpoint and running again up to an earlier count. The user's changes to memory
// are kept with their moments and made again on the way.
#pragma once

#include "debug/expression/value.h"
#include "debug/program.h"
#include "debug/quick_copy.h"
#include "engine/debug_target.h"

#include <chrono>

namespace kloupe::debug {

class Coroutine;

struct Moment {
  uint64_t group = 0;
  uint64_t step = 0;  ///< Statements and findings in the group so far, this one included.
  uint64_t extra = 0; ///< Non-finite results since that step.

  auto operator<=>(const Moment &) const = default;
};

struct Event {
  enum class Kind : uint8_t { Statement, Finding, NonFinite };

  Kind kind = Kind::Statement;
  Moment moment;
  unsigned item = 0; ///< The linear local id of the running work-item.
  uint32_t site = 0;
  bool newLine = false; ///< A statement on another line than its frame's last.
  /// The first statement of a call, or the first finding or non-finite result at its place.
  bool isFirst = false;
  size_t finding = 0; ///< Index in Execution::findings().
  NonFinite result = NonFinite::None;
};

struct Frame {
  uint32_t function = 0;
  uint32_t site = 0;
  uint32_t firstAddress = 0; ///< Where its variables start in Item::addresses.
  uint64_t enteredAfter = 0; ///< The step. It tells one call from the next.
  Position line;             ///< Line 0 until its first statement.
};

struct Item {
  std::vector<Frame>
      frames; ///< Outermost first. None before the work-item starts or after it ends.
  std::vector<engine::Pointer> addresses;
  uint64_t lastStep = 0; ///< Of its latest statement.
};

/// What to look at while the launch runs. The functions may read the execution's state.
struct Observer {
  /// Returns whether to stop here.
  std::function<bool(const Event &)> see;
  /// If set, the statements at other sites are not seen, unless attention is asked for.
  const std::vector<uint8_t> *sites = nullptr;
  std::function<void(engine::Pointer at, uint64_t size)> stored;
  /// If both are set, a group for which `mayProbe` says so runs in the quick copy, and is run again
  /// and seen only if `probe` is true at one of the probes. `probe` must have no side effects.
  std::function<bool()> mayProbe;
  std::function<bool(const Event &)> probe;
};

class Execution {
public:
  struct Options {
    engine::RunOptions run; ///< `print` gets each printf once, however often it is replayed.
    std::function<void(const findings::Finding &)> found; ///< Likewise, once for each place.
    const std::atomic<bool> *attention = nullptr;
    bool nonFinite = false;
    Probes probes; ///< For the quick copy, which only a large launch gets.
  };

  /// Compiles the kernel, and stands before its first event. Throws as the engine does.
  Execution(Program &program, launch::Launch &launch, Options options);
  ~Execution();

  /// Runs until the observer stops it, and returns true; or to the end of the launch.
  bool advance(const Observer &observer);
  /// The same from the start of `group`, whether that is past or still to come.
  bool advanceFrom(uint64_t group, const Observer &observer);
  /// Goes to an event that has been seen.
  void seek(Moment moment);
  /// Makes NonFinite events happen from now on.
  void watchNonFinite();

  const Probes &probes() const { return options.probes; }
  bool isRunning() const;
  /// The event at which it stands.
  const Event &event() const { return latest; }
  const Item &item(unsigned index) const { return items[index]; }
  /// Changes memory now and whenever this moment comes again. Changes made later in time are
  /// forgotten, since the future is no longer the same.
  void write(engine::Pointer at, unsigned item, std::span<const uint8_t> bytes);

  Program &program() const { return owner; }
  const launch::Launch &launch() const { return subject; }
  const engine::DebugTarget &target() const { return *machine; }
  engine::Pointer globalAddress(size_t index) const { return globals[index]; }
  const std::vector<findings::Finding> &findings() const { return found; }
  /// Keeps what functions return, for `returned`.
  void keepResults(bool on) { keepsResults = on; }
  /// The latest result of a function that returns one.
  const std::shared_ptr<Snapshot> &returned() const { return result; }

private:
  using Clock = std::chrono::steady_clock;

  struct Edit {
    Moment moment;
    engine::Pointer at;
    unsigned item;
    std::vector<uint8_t> bytes;
  };

  void compile();
  void halt();
  void restart(uint64_t group);
  void checkpoint(uint64_t group);
  void deliver(Event event);
  /// Calls the front from inside the kernel, through which nothing may unwind. The kernel waits
  /// there if the call returns true, or throws; `advance` then throws in its place.
  void guard(const std::function<bool()> &stops);
  bool wantsAttention() const;
  bool mayRunQuickly(uint64_t group) const;

  void startGroup(uint64_t group);
  void print(std::string_view text);
  void find(const findings::Finding &finding);
  uint32_t enter(uint32_t function);
  void declare(uint32_t variable, engine::Pointer address);
  void declareGlobal(uint32_t global, engine::Pointer address);
  void statement(uint32_t site);
  void leave(engine::Pointer address);
  void computed(uint32_t kind);
  void probe(uint32_t site);
  void attend();
  /// Gives up a quick run of the current group, so that it runs again with every hook.
  void slowDown();

  Program &owner;
  const Symbols &symbols;
  launch::Launch &subject;
  Options options;
  std::unique_ptr<engine::DebugTarget> machine;
  std::unique_ptr<Coroutine> runner;

  const Observer *observer = nullptr;
  uint64_t firstObservedGroup = 0;
  /// The sites whose statements go to `deliver`: all, none or the observer's.
  const std::vector<uint8_t> *delivered = nullptr;
  std::vector<uint8_t> allSites;
  std::vector<uint8_t> noSites;
  bool halting = false;
  std::exception_ptr observerFailure;

  bool hasQuickCopy = false;
  bool quick = false; ///< The current group runs in the quick copy.
  bool slowingDown = false;
  std::optional<uint64_t> slowGroup;
  Moment deafUntil; ///< Attention waits while a group is run again.
  Clock::time_point nextProbe;

  Moment now;
  Event latest;
  std::vector<Item> items;
  Item *running = nullptr;
  std::vector<engine::Pointer> globals;
  bool globalsKnown = false;
  bool keepsResults = false;
  std::shared_ptr<Snapshot> result;

  /// The state before each of some groups, always with the first.
  std::map<uint64_t, std::shared_ptr<const engine::DebugTarget::Checkpoint>> checkpoints;
  Clock::time_point nextCheckpoint;
  std::vector<Edit> edits; ///< By moment.
  size_t nextEdit = 0;

  std::vector<findings::Finding> found;
  std::vector<Moment> firstFound;
  std::map<Position, Moment> firstNonFinite;
  /// A group and a count of printf calls in it: those made in this run, and those ever shown.
  std::pair<uint64_t, uint64_t> printed;
  std::pair<uint64_t, uint64_t> shown;
};

} // namespace kloupe::debug
