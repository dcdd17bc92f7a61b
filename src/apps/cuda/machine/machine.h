// The NVIDIA GPU that kloupe is to an application: it answers the CUDA libraries, and runs their
// launches in the engine.
#pragma once

#include "cuda/protocol/gpus.h"
#include "device/run.h"
#include "serve/second_api.h"
#include "serve/session.h"

#include <set>

namespace kloupe::engine {
class Program;
}

namespace kloupe::cuda {

class Arena;
class Places;

/// What `check` wants to know. Without one, launches are offered to the session's handler, as
/// `capture` and `debug` need.
struct Inspector {
  std::function<bool(const serve::Request &)> selects;
  /// A launch has ended. If it was selected, its findings have gone to `found`.
  std::function<void(const launch::Launch &, const engine::Result &, bool selected)> ran;
  std::function<void(findings::Finding)> found;
  std::function<void(const engine::Program &)> loaded;
};

struct Settings {
  const Gpu *gpu = nullptr;
  engine::RunOptions options;
  bool leaks = false;
  std::optional<Inspector> inspector;
  Diagnostics diagnostics;
  /// Hears once of each thing that cannot run, with its cure.
  std::function<void(const std::string &)> refused;
};

/// One function that failed in one way at one place.
struct FailedCall {
  std::string function;
  std::string error;
  std::vector<std::string> stack;
  uint64_t count = 0;
};

struct Tally {
  uint64_t notRun = 0; ///< Launches.
  std::set<std::string> refusals;
  std::set<std::string> unsupported;
  std::map<std::string, FailedCall> failures;
};

class Machine final : public serve::SecondApi {
public:
  explicit Machine(Settings chosen);
  ~Machine() override;

  /// Puts the libraries in front of the application, with `machine` behind them.
  static void attach(const std::shared_ptr<Machine> &machine, serve::Application &application);

  bool wasUsed() const { return arena != nullptr; }
  const Tally &tally() const { return counts; }
  /// Names what the application called and kloupe lacks.
  void summarize() const;

  std::string_view folderName() const override;
  std::unique_ptr<serve::Conversation> accept(int process, serve::Handler &handler,
                                              protocol::SharedPage &page) override;

private:
  friend class Process;

  void report(findings::Finding finding);
  void refuse(const std::string &text);
  void warnOnce(const std::string &text);

  Settings settings;
  Tally counts;
  std::unique_ptr<Arena> arena; ///< Made for the first process that uses CUDA.
  std::unique_ptr<Places> places;
  std::set<std::string> warnings;
  std::vector<findings::Finding> shown; ///< Without an inspector.
};

} // namespace kloupe::cuda
