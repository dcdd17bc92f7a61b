// What the debugger tells its front, the terminal or an editor.
#pragma once

#include "debug/expression/value.h"
#include "findings/finding.h"

namespace kloupe::debug {

class Breakpoint;

/// Why the target stopped.
struct Stop {
  enum class Reason : uint8_t {
    Step,
    Entry,
    Breakpoint,
    Watchpoint,
    Finding,
    NonFinite,
    Interrupt,
    Exited,
  };

  Reason reason = Reason::Step;
  std::vector<int> breakpoints; ///< The numbers of those that were hit, watchpoints too.
  bool temporary = false;       ///< The first of them has been deleted.
  std::string description;      ///< Whole lines, or nothing for a plain step or breakpoint.
  std::optional<findings::Finding> finding;
  std::optional<Value> returned;
  int exitStatus = 0;
  std::optional<unsigned> item; ///< The lane to select, if the stop is about one of a wave.
};

/// Calls come while the debugger is inside one of its own functions, though not always on the
/// caller's thread.
class Listener {
public:
  virtual ~Listener() = default;

  /// One line from the debugger.
  virtual void notice(const std::string &text) = 0;
  /// Text from a kernel's printf or a logging breakpoint.
  virtual void output(std::string_view text) = 0;
  /// A finding, the first time at its place, whether or not the kernel stops there.
  virtual void found(const findings::Finding &finding) = 0;
  /// A breakpoint has found its place in a newly built program.
  virtual void bound(const Breakpoint &breakpoint) = 0;
  /// Debugger::requestAttention was called. Breakpoints may be changed from here.
  virtual void attend() {}
};

} // namespace kloupe::debug
