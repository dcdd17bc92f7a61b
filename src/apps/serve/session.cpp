// One thread answers all of the application's connections in turn, so a handler needs no locks. Two
// more threads only watch: one for the application's end, one for the end of a process whose launch
// the handler is running.
#include "serve/session.h"

#include "protocol/transport.h"
#include "serve/responder.h"
#include "serve/spawn.h"
#include "support/files.h"

#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kloupe::serve {

struct Session::State {
  State(const Application &application, Handler &receiver, Diagnostics diagnostics)
      : handler(receiver), responder(receiver, std::move(diagnostics)),
        child(spawn(application, std::filesystem::absolute(folder.path()))) {}

  void awaitChild() const {
    siginfo_t ignored{};
    // It stays a zombie, so that its id cannot pass to another process while kill() may use it.
    TEMP_FAILURE_RETRY(::waitid(P_PID, child, &ignored, WEXITED | WNOWAIT));
    ::eventfd_write(childEnded.get(), 1);
  }

  void watchRuns() {
    std::unique_lock lock(mutex);
    while (!closing) {
      pollfd caller{runningFor, POLLRDHUP};
      if (runningFor >= 0 && ::poll(&caller, 1, 0) > 0) {
        runningFor = -1;
        handler.abandonRun();
      }
      wake.wait_for(lock, std::chrono::milliseconds(50));
    }
  }

  void setRunningFor(int descriptor) {
    const std::scoped_lock lock(mutex);
    runningFor = descriptor;
  }

  /// False if the connection has closed.
  bool serve(protocol::Connection &connection) {
    try {
      auto message = connection.receive<protocol::Message>();
      setRunningFor(std::holds_alternative<protocol::Run>(message) ? connection.descriptor() : -1);
      std::visit(
          [&](auto &request) {
            const auto reply = responder.answer(request);
            setRunningFor(-1);
            connection.send(reply);
          },
          message);
      return true;
    } catch (const protocol::Disconnected &) {
      return false;
    }
  }

  void accept() {
    std::optional<protocol::Peer> peer = protocol::acceptPeer(listener);
    if (!peer)
      return;
    const std::scoped_lock lock(mutex);
    if (killed)
      ::kill(peer->process, SIGKILL);
    peers.push_back(std::move(*peer));
    sawLayer = true;
  }

  void serveUntilEnd() {
    for (bool childRuns = true; childRuns || !peers.empty();) {
      std::vector<pollfd> waits{{childRuns ? childEnded.get() : -1, POLLIN},
                                {listener.get(), POLLIN}};
      for (const protocol::Peer &peer : peers)
        waits.push_back({peer.connection.descriptor(), POLLIN});
      if (TEMP_FAILURE_RETRY(::poll(waits.data(), waits.size(), -1)) < 0)
        failWithErrno("cannot wait for the application");
      auto wait = waits.begin() + 2;
      for (auto peer = peers.begin(); peer != peers.end(); ++wait) {
        const auto served = peer++;
        if (wait->revents != 0 && !serve(served->connection)) {
          const std::scoped_lock lock(mutex);
          peers.erase(served);
        }
      }
      if (waits[1].revents != 0)
        accept();
      childRuns = childRuns && waits[0].revents == 0;
    }
  }

  ExitStatus reap() {
    if (waiter.joinable())
      waiter.join();
    const std::scoped_lock lock(mutex);
    int raw = 0;
    if (!status && TEMP_FAILURE_RETRY(::waitpid(child, &raw, 0)) == child)
      status = ExitStatus::fromWait(raw);
    return status.value_or(ExitStatus{});
  }

  Handler &handler;
  Responder responder;
  TemporaryFolder folder;
  std::shared_ptr<protocol::SharedPage> page = protocol::mapSharedPage(folder.path());
  protocol::Descriptor listener = protocol::listenIn(folder.path());
  protocol::Descriptor childEnded{::eventfd(0, EFD_CLOEXEC)};
  pid_t child;
  std::atomic<bool> sawLayer = false;

  std::recursive_mutex mutex; ///< For what follows. The serving thread may read `peers` without it.
  std::condition_variable_any wake;
  std::list<protocol::Peer> peers;
  std::optional<ExitStatus> status;
  int runningFor = -1;
  bool killed = false;
  bool closing = false;

  std::thread waiter{[this] { awaitChild(); }};
  std::thread watcher{[this] { watchRuns(); }};
};

Session::Session(const Application &application, Handler &handler, Diagnostics diagnostics)
    : state(std::make_unique<State>(application, handler, std::move(diagnostics))) {}

Session::~Session() {
  kill();
  state->reap();
  {
    const std::scoped_lock lock(state->mutex);
    state->closing = true;
  }
  state->wake.notify_all();
  state->watcher.join();
}

ExitStatus Session::run() {
  try {
    state->serveUntilEnd();
  } catch (...) {
    state->setRunningFor(-1);
    kill();
    throw;
  }
  return state->reap();
}

void Session::kill() {
  const std::scoped_lock lock(state->mutex);
  state->killed = true;
  if (!state->status)
    ::kill(state->child, SIGKILL);
  for (const protocol::Peer &peer : state->peers) {
    // A closed connection may be all that is left of a process, whose id is then free for another.
    pollfd closed{peer.connection.descriptor(), POLLRDHUP};
    if (peer.process > 0 && ::poll(&closed, 1, 0) == 0)
      ::kill(peer.process, SIGKILL);
  }
}

void Session::reconsider() { ++state->page->generation; }
int Session::processId() const { return state->child; }
uint64_t Session::launchCount() const { return state->page->launches; }
bool Session::sawLayer() const { return state->sawLayer; }

} // namespace kloupe::serve
