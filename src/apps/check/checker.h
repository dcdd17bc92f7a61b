// The handler behind `check`: it runs the selected launches in the engine, and keeps count of the
// rest.
#pragma once

#include "check/host_stack.h"
#include "check/pasted_files.h"
#include "check/programs.h"
#include "check/unset_planes.h"
#include "serve/filter.h"

#include <map>

namespace kloupe::check {

/// Launches of one kernel that ran on the driver for one reason.
struct Skip {
  std::string kernel;
  std::string reason;
  uint64_t firstLaunch = 0;
  uint64_t count = 0;
};

/// One function that failed in one way at one place.
struct Failure {
  serve::FailedCall call;
  std::vector<std::string> stack;
  size_t usersDepth = 0; ///< Where the user's own code starts in `stack`.
  uint64_t count = 0;
};

struct CheckOptions {
  engine::RunOptions run;
  bool keepsSubGroupSize = false; ///< It is the user's, and counts for more than the driver's.
  bool leaks = false;
  std::optional<uint64_t> compareUlps; ///< If the driver is to run each launch too.
  bool listsKernels = false;           ///< Compile each program, even if nothing of it is launched.
};

struct Tally {
  uint64_t checked = 0;
  uint64_t skipped = 0;
  uint64_t compared = 0;
  uint64_t suppressed = 0;
  bool hasUnseen = false;
  std::vector<findings::Finding> findings;
  std::vector<Skip> skips;
  std::vector<Failure> failures;
  std::set<std::string> cachedBinaries; ///< Files that programs without source were loaded from.
  /// Kernels, with whether each was launched. Only known with CheckOptions::listsKernels.
  std::map<std::string, bool> built;
  std::set<std::string> folders; ///< In which the programs with findings were built.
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
  Checker(CheckOptions settings, serve::Filter &selection, CheckListener &receiver);

  const Tally &tally() const { return counts; }
  /// Setting it stops the launch that is running.
  std::atomic<bool> &cancelFlag() { return cancel; }

  /// Counts a finding, and passes it on if it is new. `complete` then adds what is costly to find.
  void add(findings::Finding finding, const protocol::HostStack &stack,
           const std::function<void(findings::Finding &)> &complete = {});
  bool isSelected(const serve::Request &request);
  /// A launch of CUDA has run elsewhere, and its findings have been added.
  void count(const launch::Launch &launch, const engine::Result &result, bool selected);
  void listKernels(const engine::Program &program);
  /// For an application that has come to its end, and so had its chance to release everything.
  void reportLeaks();

  protocol::Wishes wishes() const override;
  void programBuilt(const serve::ProgramPointer &program) override;
  void programReleased(const serve::ProgramPointer &program) override { programs.release(program); }
  serve::Choice choose(const serve::Request &request) override;
  serve::RunOutcome run(launch::Launch &launch, const serve::RunDetails &details) override;
  void recordOutputs(const launch::Launch &launch) override;
  void launchSkipped(const serve::Request &request, const std::string &reason) override;
  void launchesUnseen() override { counts.hasUnseen = true; }
  std::vector<protocol::Parameter> parametersOf(const serve::Request &request) override;
  void ruleBroken(const protocol::RuleBroken &breach) override;
  void objectLeft(const protocol::ObjectMade &object) override;
  void binaryFound(const std::string &path) override;
  void callFailed(const serve::FailedCall &call) override;
  void buildFailedSilently(const launch::Program &program) override;
  void abandonRun() override { cancel = true; }

private:
  using FailureKey = std::tuple<std::string, int32_t, protocol::HostStack, std::string,
                                std::optional<uint32_t>, std::string>;

  engine::RunOptions optionsFor(const serve::RunDetails &details, bool selected) const;
  void collect(engine::Result &result, const engine::Program &program, const launch::Launch &launch,
               const protocol::HostStack &stack);
  void warn(const std::string &text);

  CheckOptions options;
  serve::Filter &filter;
  CheckListener &listener;
  std::atomic<bool> cancel = false;
  Programs programs;
  PastedFiles pasted;
  UnsetPlanes planes;
  StackDescriber stacks;
  Tally counts;
  std::map<FailureKey, size_t> failureIndex;
  std::map<uint64_t, protocol::HostStack> comparing; ///< Launches that the driver is running too.
  std::vector<protocol::ObjectMade> leftObjects;
  std::set<std::string> warnings;
};

} // namespace kloupe::check
