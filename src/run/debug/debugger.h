// The debugger's core. It returns values; the terminal and the debug adapter only present them.
// One thread uses it, apart from the two functions that say otherwise.
#pragma once

#include "debug/stepper.h"
#include "debug/target.h"
#include "debug/triggers.h"

namespace kloupe::debug {

constexpr std::string_view noInstructions =
    "this kernel runs from OpenCL C source, which has no instructions or registers";

struct StackFrame {
  const Function *function = nullptr;
  SourcePlace place;
  const Instruction *instruction = nullptr; ///< In compiled code.

  bool operator==(const StackFrame &) const = default;
};

/// "not started", "running", "waiting" or "finished".
std::string_view nameOf(engine::ItemState state);

/// Work-items of the current group that stand at one place.
struct Crowd {
  engine::ItemState state = engine::ItemState::NotStarted;
  std::vector<StackFrame> stack;
  std::vector<unsigned> items;
};

class Debugger : private Target::Client {
public:
  explicit Debugger(Listener &front) : listener(front), stops(front) {}
  ~Debugger() override;

  /// Call once, before run(). Fails if the target's program is known and does not compile.
  void open(std::unique_ptr<Target> subject, engine::RunOptions runOptions);

  // Running. Each returns when the target has stopped or ended.

  /// From the beginning.
  Stop run();
  /// `goal` is for Motion::Advance.
  Stop resume(Motion motion, const Location &goal = {});
  /// This and the next also work once a launch file has finished.
  Stop reverse(Motion motion);
  /// Goes back to the statement that last wrote what `expression` names. Fails if none did.
  Stop goToLastWrite(const std::string &expression);
  /// Selects a work-item by its global id. One that is not under way is run, forward or back, to
  /// the line of the selected frame.
  Stop goToWorkItem(const std::vector<uint64_t> &globalId);
  void kill();
  /// Any thread, or a signal handler, may call these two.
  void interrupt();
  void requestAttention() { attention = true; }

  bool isStarted() const { return started; }
  bool isStopped() const { return execution && execution->isRunning(); }
  /// 1 if there was a finding, and otherwise the application's own status.
  int exitStatus() const { return hadFinding ? 1 : targetStatus; }

  // Breakpoints.

  Breakpoint &addBreakpoint(BreakpointRequest request);
  Watchpoint &addWatchpoint(Watchpoint watchpoint);
  /// Changes take effect when the target is resumed, or Listener::attend returns.
  Triggers &triggers() { return stops; }

  // Looking. Those that need a stopped kernel fail without one.

  Execution &stopped() const;
  unsigned selectedItem() const { return item; }
  size_t selectedLevel() const { return level; }
  /// The work-item, of the current group, must be under way.
  void select(unsigned workItem, size_t frameLevel);
  findings::WorkItem idsOf(unsigned workItem) const;
  /// Innermost first.
  std::vector<StackFrame> backtrace(unsigned workItem) const;
  StackFrame selectedFrame() const;
  std::vector<Crowd> crowds() const;
  /// For each work-item of the group, the value when it is at the selected frame's line; nothing
  /// for those that do not get there as often.
  std::vector<std::optional<std::string>> across(const std::string &expression, char format);

  /// The selected frame, or the buffers of a launch file that has ended.
  FrameView view() { return view(item, level); }
  FrameView view(unsigned workItem, size_t frameLevel);
  /// The same, or with no launch at all, just constants and types.
  std::unique_ptr<Context> context();
  /// Adds a value to the history, and returns its number.
  size_t remember(const Value &value);

  /// Of every program built so far.
  std::vector<const SourceFile *> sources();
  std::vector<const Function *> functions();
  /// The instructions of a function, or of the one that has the selected frame's.
  std::pair<const Symbols *, const Function *> codeOf(const Location &location);
  /// Where a file, line or function is, for a listing.
  SourcePlace locate(const Location &location);

private:
  struct Loaded {
    serve::ProgramPointer source;
    std::unique_ptr<Program> program;
    std::string failure;
    bool reported = false;
  };

  void programBuilt(const serve::ProgramPointer &program) override;
  serve::Choice choose(const serve::Request &request) override;
  void launchSkipped(const serve::Request &request, const std::string &reason) override;

  Loaded &load(const serve::ProgramPointer &source);
  std::vector<Program *> loadAll();
  Stop proceed(std::optional<Stepper> stepper);
  std::optional<Stop> advance(std::optional<Stepper> &stepper);
  void begin(launch::Launch &launch);
  Stop end(ExitStatus status);
  Stop arrive(Stop stop);
  /// Goes back into a launch file that has finished, and returns whether that was needed.
  bool reopen();
  void requireInstructions(Motion motion) const;
  void reportIdleBreakpoints();
  /// Serves a request for attention, and returns whether the user wants the kernel stopped.
  bool isInterrupted();

  std::unique_ptr<Target> target;
  engine::RunOptions options;
  Listener &listener;
  std::list<Loaded> programs;
  Triggers stops;
  std::unique_ptr<Execution> execution;
  UserValues user;

  bool started = false;
  bool hadFinding = false;
  int targetStatus = 0;
  unsigned item = 0;
  size_t level = 0;
  std::atomic<bool> attention = false;
  std::atomic<unsigned> interrupts = 0;
};

} // namespace kloupe::debug
