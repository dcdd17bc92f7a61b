// What is being debugged: a launch file, or an application. To the debugger, either is a series of
// launches.
#pragma once

#include "serve/session.h"

namespace kloupe::debug {

class Target {
public:
  /// Called from inside wait().
  class Client {
  public:
    virtual ~Client() = default;
    virtual void programBuilt(const serve::ProgramPointer &program) = 0;
    virtual serve::Choice choose(const serve::Request &request) = 0;
    virtual void launchSkipped(const serve::Request &request, const std::string &reason) = 0;
  };

  /// With neither, nothing has happened yet.
  struct Progress {
    launch::Launch *launch = nullptr; ///< To run. The target waits for finishLaunch().
    std::optional<ExitStatus> ended;
  };

  virtual ~Target() = default;

  /// The program, if it is known before the target starts.
  virtual serve::ProgramPointer program() const { return nullptr; }
  /// Starts from the beginning. The launches of an earlier start are gone.
  virtual void start() = 0;
  /// Returns within a few hundredths of a second.
  virtual Progress wait(Client &client) = 0;
  /// If the debugger has not run the launch, the application's driver does.
  virtual void finishLaunch(bool /*ran*/) {}
  /// The client's choices have changed.
  virtual void reconsider() {}
  virtual void kill() {}
};

/// Reads the launch file or capture at once.
std::unique_ptr<Target> makeLaunchTarget(const std::string &path);
std::unique_ptr<Target> makeApplicationTarget(serve::Application application,
                                              Diagnostics diagnostics);

} // namespace kloupe::debug
