// What a Session asks and tells whoever looks at an application: `check`, `capture` or `debug`.
#pragma once

#include "protocol/messages.h"
#include "protocol/wishes.h"
#include "support/process.h"

#include <functional>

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

struct RunDetails : protocol::RunDetails {
  /// Says that the launch takes long, so that the application goes on meanwhile.
  std::function<void()> releaseCaller = [] {};
};

struct RunOutcome {
  bool ran = false;    ///< If false, the driver runs the launch after all.
  std::string printed; ///< For the application's standard output.
  /// For each memory, the bytes that the kernel read, if they were wanted and are known.
  std::vector<launch::RangeSet> read;
  /// The driver runs the launch too. recordOutputs() then gets its results beside these.
  bool compare = false;
  /// For each memory, a power of two whose aligned pieces were each written whole or not at all.
  std::vector<uint64_t> granules;
  /// Beside `read`, the bytes that it stored to, even if they kept their values.
  std::vector<launch::RangeSet> stored;
};

/// Calls come one at a time, on the thread of Session::run(), unless noted. The application's
/// calling thread waits for each, so a call may block for as long as it likes. An Error that leaves
/// a call kills the application and leaves Session::run().
class Handler {
public:
  virtual ~Handler() = default;

  virtual protocol::Wishes wishes() const { return {}; }

  /// A program is ready to launch. Its units are sealed. Each program object has its own pointer.
  virtual void programBuilt(const ProgramPointer & /*program*/) {}
  /// The application has released it, or built it again.
  virtual void programReleased(const ProgramPointer & /*program*/) {}

  virtual Choice choose(const Request &request) = 0;
  /// Runs the launch. What it leaves in `launch.memory` goes back to the application.
  virtual RunOutcome run(launch::Launch & /*launch*/, const RunDetails & /*details*/) { return {}; }
  /// The launch has not reached the driver yet. Its program includes the driver's binary.
  virtual void recordInputs(launch::Launch & /*launch*/, const protocol::HostStack & /*stack*/) {}
  /// The same launch, with Memory::output. It does not come if the driver fails or crashes.
  virtual void recordOutputs(const launch::Launch & /*launch*/) {}
  /// The layer cannot hand over a chosen launch, so the driver has run it.
  virtual void launchSkipped(const Request & /*request*/, const std::string & /*reason*/) {}

  /// Launches have run, or may run, that the layer cannot even count.
  virtual void launchesUnseen() {}

  /// Empty if they are not known. The layer then checks fewer rules.
  virtual std::vector<protocol::Parameter> parametersOf(const Request & /*request*/) { return {}; }
  virtual void ruleBroken(const protocol::RuleBroken & /*breach*/) {}
  /// Its process has ended, and never released it.
  virtual void objectLeft(const protocol::ObjectMade & /*object*/) {}
  /// A program without source was loaded from this file.
  virtual void binaryFound(const std::string & /*path*/) {}
  virtual void callFailed(const FailedCall & /*call*/) {}
  /// The driver rejected this program and left its log empty.
  virtual void buildFailedSilently(const launch::Program & /*program*/) {}

  /// Called on another thread when nobody waits for the current run() any more, because its process
  /// has died or kill() was called. run() should return soon.
  virtual void abandonRun() {}
};

} // namespace kloupe::serve
