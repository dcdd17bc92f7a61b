// What a Session asks and tells whoever looks at an application: `check`, `capture` or `debug`.
#pragma once

#include "protocol/messages.h"
#include "support/process.h"

namespace kloupe::serve {

using ProgramPointer = std::shared_ptr<const launch::Program>;

/// A launch that the application is enqueuing.
struct Request {
  ProgramPointer program; ///< It has no units if only its binary is known.
  std::string kernel;
  uint64_t number = 0; ///< From 1, across all of the application's threads and processes.
};

using protocol::Action;
using protocol::Choice;
using FailedCall = protocol::CallFailed;

struct RunOutcome {
  bool ran = false;    ///< If false, the driver runs the launch after all.
  std::string printed; ///< For the application's standard output.
};

/// Calls come one at a time, on the thread of Session::run(), unless noted. The application's
/// calling thread waits for each, so a call may block for as long as it likes. An Error that leaves
/// a call kills the application and leaves Session::run().
class Handler {
public:
  virtual ~Handler() = default;

  /// A program is ready to launch. Its units are sealed, and equal programs share one pointer.
  virtual void programBuilt(const ProgramPointer & /*program*/) {}
  /// The application has released every program that is equal to this one.
  virtual void programReleased(const ProgramPointer & /*program*/) {}

  virtual Choice choose(const Request &request) = 0;
  /// Runs the launch. What it leaves in `launch.memory` goes back to the application.
  virtual RunOutcome run(launch::Launch & /*launch*/, const protocol::HostStack & /*stack*/) {
    return {};
  }
  /// The launch has not reached the driver yet. Its program includes the driver's binary.
  virtual void recordInputs(launch::Launch & /*launch*/, const protocol::HostStack & /*stack*/) {}
  /// The same launch, with Memory::output. It does not come if the driver fails or crashes.
  virtual void recordOutputs(const launch::Launch & /*launch*/) {}
  /// The layer cannot hand over a chosen launch, so the driver has run it.
  virtual void launchSkipped(const Request & /*request*/, const std::string & /*reason*/) {}

  virtual void callFailed(const FailedCall & /*call*/) {}
  /// The driver rejected this program and left its log empty.
  virtual void buildFailedSilently(const launch::Program & /*program*/) {}

  /// Called on another thread when nobody waits for the current run() any more, because its process
  /// has died or kill() was called. run() should return soon.
  virtual void abandonRun() {}
};

} // namespace kloupe::serve
