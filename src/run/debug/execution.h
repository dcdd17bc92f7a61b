// One launch under the debugger, as a line in time that can be travelled both ways.
//
// The engine takes the same steps on every run. So a moment is a count of steps, and going back is
// restoring a checkpoint and running again up to an earlier count. The user's changes to memory
// are kept with their moments and made again on the way.
#pragma once

#include "debug/checkpoints.h"
#include "debug/program.h"
#include "debug/quick_copy.h"

#include <ranges>

namespace kloupe::debug {

class Coroutine;

struct Event {
  enum class Kind : uint8_t { Statement, Finding, NonFinite };

  Kind kind = Kind::Statement;
  Moment moment;
  uint64_t group = 0;
  /// The linear local id of the running work-item. For a wave, that of its first active lane.
  unsigned item = 0;
  uint32_t site = 0;
  bool newLine = false; ///< A statement on another line than its frame's last.
  /// The first statement of a call, or the first finding or non-finite result at its place.
  bool isFirst = false;
  size_t finding = 0; ///< Index in Execution::findings().
  NonFinite result = NonFinite::None;
};

/// What to look at while the launch runs. The functions may read the execution's state.
struct Observer {
  /// Returns whether to stop here.
  std::function<bool(const Event &)> see;
  /// If set, the statements at other sites are not seen, unless attention is asked for.
  const std::vector<uint8_t> *sites = nullptr;
  std::function<void(engine::Pointer at, uint64_t size)> stored;
  /// Only called after Execution::require has asked for reads.
  std::function<void(engine::Pointer at, uint64_t size)> loaded;
  /// If both are set, a group for which `mayProbe` says so runs in the quick copy, and is run again
  /// and seen only if `probe` is true at one of the probes. `probe` must have no side effects.
  std::function<bool()> mayProbe;
  std::function<bool(const Event &)> probe;
};

class Execution final : private engine::InstructionListener {
public:
  /// What costs time even while nobody looks, and so is only compiled in on request.
  struct Senses {
    bool nonFinite = false;
    bool reads = false;
  };

  struct Options {
    engine::RunOptions run; ///< `print` gets each printf once, however often it is replayed.
    std::function<void(const findings::Finding &)> found; ///< Likewise, once for each place.
    const std::atomic<bool> *attention = nullptr;
    UserValues *user = nullptr;
    Senses senses;
    Probes probes; ///< For the quick copy, which only a large launch gets.
  };

  /// Compiles the kernel, and stands before its first event. Throws as the engine does.
  Execution(Program &program, launch::Launch &launch, Options options);
  ~Execution() override;

  /// Runs until the observer stops it, and returns true; or to the end of the launch.
  bool advance(const Observer &observer);
  /// The same with the events after `moment`, whether that is past or still to come.
  bool advanceFrom(Moment moment, const Observer &observer);
  /// Goes to an event that has been seen.
  void seek(Moment moment);
  /// After the end, goes back to the last statement. False if the kernel had none.
  bool reopen();
  /// Adds these senses, and stays at the same moment.
  void require(Senses wanted);

  /// A moment before all events of a group, and as late as is known.
  Moment startOf(uint64_t group) const;
  /// The latest earlier moment from which it is cheap to run.
  Moment checkpointBefore(Moment moment) const { return checkpoints.before(moment); }

  const Probes &probes() const { return options.probes; }
  bool isRunning() const;
  /// The event at which it stands.
  const Event &event() const { return latest; }
  /// Of the group that is running. The lanes of a wave share one.
  const Item &item(unsigned index) const { return (*items)[index / lanes]; }
  /// Whether two work-items of a group are one, or lanes of one wave.
  bool areTogether(unsigned first, unsigned second) const {
    return first / lanes == second / lanes;
  }
  /// Whether the event is one of this work-item, or of its wave.
  bool isOf(const Event &event, uint64_t group, unsigned workItem) const {
    return event.group == group && areTogether(event.item, workItem);
  }
  /// The work-item itself, or every lane of its wave.
  std::ranges::iota_view<unsigned, unsigned> companionsOf(unsigned workItem) const;
  /// Whether a group has started and not ended.
  bool isResident(uint64_t group) const { return progress.groups.contains(group); }
  /// Changes memory now and whenever this moment comes again. Changes made later in time are
  /// forgotten, since the future is no longer the same.
  void write(engine::Pointer at, unsigned item, std::span<const uint8_t> bytes);

  Program &program() const { return owner; }
  const launch::Launch &launch() const { return subject; }
  const Function &kernel() const { return *symbols.kernel(subject.kernel); }
  const engine::DebugTarget &target() const { return *machine; }
  UserValues *userValues() const { return options.user; }
  /// For compiled code, the kernel's parameters with the types of this launch's arguments.
  const std::vector<Variable> &parameters() const { return typedParameters; }
  engine::Pointer globalAddress(size_t index) const { return globals[index]; }
  /// For Home::Kind::Program; 0 if this kernel does not have the variable.
  engine::Pointer variableAddress(uint32_t index) const;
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

  // execution.cpp
  void compile();
  void halt();
  /// From the latest checkpoint that is not after `moment`.
  void restart(Moment moment);
  engine::DebugTarget::Events events();
  void observeAccesses();
  void deliver(Event event);
  /// Calls the front from inside the kernel, through which nothing may unwind. The kernel waits
  /// there if the call returns true, or throws; `advance` then throws in its place.
  void guard(const std::function<bool()> &stops);
  bool wantsAttention() const;
  bool mayRunQuickly(uint64_t group) const;
  void startGroup(uint64_t group);
  void switchTo(uint64_t group);
  void print(std::string_view text);
  void find(const findings::Finding &finding);
  /// Gives up a quick run of the current group, so that it runs again with every hook.
  void slowDown();

  // execution_hooks.cpp
  std::vector<std::pair<std::string, void *>> hookAddresses() const;
  uint32_t enter(uint32_t function);
  void declare(uint32_t variable, engine::Pointer address);
  void declareGlobal(uint32_t global, engine::Pointer address);
  void statement(uint32_t site);
  void instruction(uint32_t index);
  void leave(engine::Pointer address);
  void computed(uint32_t kind);
  void probe(uint32_t site);
  void attend();
  void beforeInstruction(uint32_t index) override;
  void placeVariable(uint32_t index, uint32_t object) override { objects[index] = object; }
  void checkResult();
  void reportNonFinite(NonFinite kind, unsigned workItem);

  Program &owner;
  const Symbols &symbols;
  launch::Launch &subject;
  Options options;
  std::vector<Variable> typedParameters;
  std::unique_ptr<engine::DebugTarget> machine;
  std::unique_ptr<Coroutine> runner;
  unsigned lanes = 1;

  const Observer *observer = nullptr;
  Moment observedAfter;
  /// The sites whose statements go to `deliver`: all, or the observer's.
  const std::vector<uint8_t> *delivered = nullptr;
  std::vector<uint8_t> allSites;
  bool halting = false;
  std::exception_ptr observerFailure;

  bool hasQuickCopy = false;
  bool quick = false; ///< The current group runs in the quick copy.
  bool slowingDown = false;
  std::optional<uint64_t> slowGroup;
  Moment deafUntil; ///< Attention waits while a group is run again.
  Clock::time_point nextProbe;

  Progress progress;
  Moment &now = progress.now;
  Event latest;
  std::vector<Item> *items = nullptr; ///< Of the current group.
  Item *running = nullptr;
  std::vector<engine::Pointer> globals;
  std::map<uint32_t, uint32_t> objects; ///< The engine's, for variables of compiled code.
  bool globalsKnown = false;
  bool keepsResults = false;
  std::shared_ptr<Snapshot> result;

  Checkpoints checkpoints;
  bool wantsPause = false;
  /// The epoch of each group that is known to start while others are resident.
  std::map<uint64_t, uint64_t> joiners;
  uint64_t furthestEpoch = 0;
  std::vector<Edit> edits; ///< By moment.
  size_t nextEdit = 0;

  std::vector<findings::Finding> found;
  std::vector<Moment> firstFound;
  std::map<Position, Moment> firstNonFinite;
  std::pair<uint64_t, uint64_t> shown; ///< As Progress::printed, the most that there ever were.
};

} // namespace kloupe::debug
