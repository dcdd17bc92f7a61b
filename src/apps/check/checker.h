// The handler behind `check`: it runs the selected launches in the engine, and keeps count of the
// rest.
#pragma once

#include "check/host_stack.h"
#include "engine/engine.h"
#include "serve/filter.h"

#include <list>
#include <map>

namespace kloupe::check {

/// Launches of one kernel that ran on the driver for one reason.
struct Skip {
  std::string kernel;
  std::string reason;
  uint64_t firstLaunch = 0;
  uint64_t count = 0;
};

/// One function that failed with one error at one place.
struct Failure {
  std::string function;
  int32_t code = 0;
  std::vector<std::string> stack;
  uint64_t count = 0;
};

struct Tally {
  uint64_t checked = 0;
  uint64_t skipped = 0;
  uint64_t suppressed = 0;
  std::vector<findings::Finding> findings;
  std::vector<Skip> skips;
  std::vector<Failure> failures;
};

/// Hears of each thing the first time that it happens.
class CheckListener {
public:
  virtual ~CheckListener() = default;
  virtual bool suppresses(const findings::Finding &finding) = 0;
  virtual void found(const findings::Finding &finding) = 0;
  virtual void failed(const Failure &failure) = 0;
  virtual void warned(const std::string &text) = 0;
  /// The launch was stopped early, so its results are wrong and the application cannot go on.
  virtual void stopped(const launch::Launch &launch, const engine::Result &result) = 0;
  /// What our compiler says of a program that the driver has rejected without a word.
  virtual void explainedBuild(const std::string &log) = 0;
};

class Checker final : public serve::Handler {
public:
  Checker(engine::RunOptions settings, serve::Filter &selection, CheckListener &receiver);

  const Tally &tally() const { return counts; }
  /// Setting it stops the launch that is running.
  std::atomic<bool> &cancelFlag() { return cancel; }

  void programReleased(const serve::ProgramPointer &program) override;
  serve::Choice choose(const serve::Request &request) override;
  serve::RunOutcome run(launch::Launch &launch, const protocol::HostStack &stack) override;
  void launchSkipped(const serve::Request &request, const std::string &reason) override;
  void callFailed(const serve::FailedCall &call) override;
  void buildFailedSilently(const launch::Program &program) override;
  void abandonRun() override { cancel = true; }

private:
  struct Loaded {
    serve::ProgramPointer source;
    std::unique_ptr<engine::Program> program;
    std::string refusal;                         ///< Why there is no `program`.
    std::map<std::string, std::string> refusals; ///< By kernel.
  };

  Loaded &load(const serve::ProgramPointer &source);
  void collect(engine::Result &result, const launch::Launch &launch,
               const protocol::HostStack &stack);

  engine::RunOptions options;
  serve::Filter &filter;
  CheckListener &listener;
  std::atomic<bool> cancel = false;
  std::list<Loaded> loaded; ///< The most recently used first.
  StackDescriber stacks;
  Tally counts;
  std::map<std::tuple<std::string, int32_t, protocol::HostStack>, size_t> failureIndex;
  std::set<std::string> warnings;
};

} // namespace kloupe::check
