// An application as a target. Its session has a thread of its own, which hands each question to the
// debugger's thread and sleeps until that has answered, so the debugger needs no locks.
#include "debug/target.h"

#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace kloupe::debug {
namespace {

using namespace std::chrono_literals;

/// Ctrl-C reaches every process of the terminal, but is meant for the debugger alone. A process
/// that starts while this exists ignores it.
class IgnoredInterrupts {
public:
  IgnoredInterrupts() {
    struct sigaction ignore{};
    ignore.sa_handler = SIG_IGN;
    ::sigaction(SIGINT, &ignore, &before);
  }
  ~IgnoredInterrupts() { ::sigaction(SIGINT, &before, nullptr); }

private:
  struct sigaction before{};
};

class ApplicationTarget final : public Target, private serve::Handler {
public:
  ApplicationTarget(serve::Application toRun, Diagnostics messages)
      : application(std::move(toRun)), diagnostics(std::move(messages)) {}
  ~ApplicationTarget() override { ApplicationTarget::kill(); }

  void start() override {
    kill();
    killed = false;
    ended.reset();
    {
      IgnoredInterrupts whileStarting;
      session =
          std::make_unique<serve::Session>(application, static_cast<Handler &>(*this), diagnostics);
    }
    thread = std::jthread([this] { serve(); });
  }

  Progress wait(Client &client) override {
    std::unique_lock lock(mutex);
    if (!changed.wait_for(lock, 20ms, [&] { return question || offered || ended; }))
      return {};
    if (failure)
      std::rethrow_exception(std::exchange(failure, nullptr));
    if (question) {
      // The session's thread sleeps until the lock is free, also if the client throws.
      changed.notify_all();
      std::exchange(question, nullptr)(client);
    }
    return {offered, ended};
  }

  void finishLaunch(bool ran) override {
    std::scoped_lock lock(mutex);
    launchRan = ran;
    offered = nullptr;
    changed.notify_all();
  }

  void reconsider() override {
    if (session)
      session->reconsider();
  }

  void kill() override {
    if (!session)
      return;
    session->kill();
    {
      std::scoped_lock lock(mutex);
      killed = true;
      changed.notify_all();
    }
    thread.join();
    session.reset();
  }

private:
  void serve() {
    ExitStatus status{.code = 2};
    std::exception_ptr thrown;
    try {
      status = session->run();
      if (!session->sawLayer() && !killed)
        diagnostics.note("the application made no OpenCL or CUDA call that kloupe could see");
    } catch (...) {
      thrown = std::current_exception();
    }
    std::scoped_lock lock(mutex);
    ended = status;
    failure = thrown;
    changed.notify_all();
  }

  void ask(std::function<void(Client &)> call) {
    std::unique_lock lock(mutex);
    question = std::move(call);
    changed.notify_all();
    changed.wait(lock, [&] { return !question || killed; });
    question = nullptr;
  }

  void programBuilt(const serve::ProgramPointer &built) override {
    ask([&](Client &client) { client.programBuilt(built); });
  }

  serve::Choice choose(const serve::Request &request) override {
    serve::Choice choice;
    ask([&](Client &client) { choice = client.choose(request); });
    return choice;
  }

  void launchSkipped(const serve::Request &request, const std::string &reason) override {
    ask([&](Client &client) { client.launchSkipped(request, reason); });
  }

  serve::RunOutcome run(launch::Launch &launch, const serve::RunDetails &) override {
    std::unique_lock lock(mutex);
    offered = &launch;
    launchRan = false;
    changed.notify_all();
    changed.wait(lock, [&] { return !offered || killed; });
    offered = nullptr;
    return {.ran = launchRan};
  }

  const serve::Application application;
  const Diagnostics diagnostics;
  std::unique_ptr<serve::Session> session;
  std::jthread thread;

  std::mutex mutex;
  std::condition_variable changed;
  std::function<void(Client &)> question;
  launch::Launch *offered = nullptr;
  bool launchRan = false;
  std::atomic<bool> killed = false;
  std::optional<ExitStatus> ended;
  std::exception_ptr failure;
};

} // namespace

std::unique_ptr<Target> makeApplicationTarget(serve::Application application,
                                              Diagnostics diagnostics) {
  return std::make_unique<ApplicationTarget>(std::move(application), std::move(diagnostics));
}

} // namespace kloupe::debug
