// One thread answers all of the application's connections in turn, so a handler needs no locks. Two
// more threads only watch: one for the application's end, one for the end of a process whose launch
// the handler is running.
#include "serve/session.h"

#include "protocol/transport.h"
#include "serve/responder.h"
#include "serve/second_api.h"
#include "serve/spawn.h"
#include "support/files.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kloupe::serve {

struct Session::State {
  struct Peer : protocol::Peer {
    std::unique_ptr<Conversation> conversation; ///< Null for the OpenCL layer.
  };

  State(const Application &application, Handler &receiver, Diagnostics diagnostics)
      : handler(receiver), responder(receiver, std::move(diagnostics)),
        secondApi(application.secondApi),
        child(spawn(application, std::filesystem::absolute(folder.path()))) {
    responder.releaseCaller = [this](uint64_t launch) { page->longLaunch = launch; };
  }

  std::shared_ptr<protocol::SharedPage> makePage() const {
    std::shared_ptr<protocol::SharedPage> made = protocol::mapSharedPage(folder.path());
    made->wishes = handler.wishes();
    return made;
  }

  protocol::Descriptor listenForSecondApi() const {
    if (!secondApi)
      return protocol::Descriptor();
    const std::string place = folder.file(secondApi->folderName());
    makeFolder(place);
    return protocol::listenIn(place);
  }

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
        if (conversing)
          conversing->abandonRun();
      }
      wake.wait_for(lock, std::chrono::milliseconds(50));
    }
  }

  void setRunningFor(int descriptor, Conversation *conversation = nullptr) {
    const std::scoped_lock lock(mutex);
    runningFor = descriptor;
    conversing = conversation;
  }

  /// False if the connection has closed.
  bool converse(protocol::Connection &connection, Conversation &conversation) {
    try {
      setRunningFor(connection.descriptor(), &conversation);
      conversation.answer(connection);
      setRunningFor(-1);
      return true;
    } catch (const protocol::Disconnected &) {
      setRunningFor(-1);
      conversation.end();
      return false;
    }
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

  void accept(const protocol::Descriptor &from) {
    std::optional<protocol::Peer> peer = protocol::acceptPeer(from);
    if (!peer)
      return;
    auto conversation =
        &from == &listener ? nullptr : secondApi->accept(peer->process, handler, *page);
    const std::scoped_lock lock(mutex);
    if (killed)
      ::kill(peer->process, SIGKILL);
    peers.push_back({std::move(*peer), std::move(conversation)});
    sawLayer = true;
  }

  void drop(std::list<Peer>::iterator peer) {
    const int process = peer->process;
    {
      const std::scoped_lock lock(mutex);
      peers.erase(peer);
    }
    if (std::ranges::find(peers, process, &Peer::process) == peers.end())
      responder.processEnded(process);
  }

  void serveUntilEnd() {
    for (bool childRuns = true; childRuns || !peers.empty();) {
      std::vector<pollfd> waits{{childRuns ? childEnded.get() : -1, POLLIN},
                                {listener.get(), POLLIN},
                                {secondListener.get(), POLLIN}};
      for (const protocol::Peer &peer : peers)
        waits.push_back({peer.connection.descriptor(), POLLIN});
      if (TEMP_FAILURE_RETRY(::poll(waits.data(), waits.size(), -1)) < 0)
        failWithErrno("cannot wait for the application");
      auto wait = waits.begin() + 3;
      for (auto peer = peers.begin(); peer != peers.end(); ++wait) {
        const auto served = peer++;
        if (wait->revents == 0)
          continue;
        responder.listenTo(served->process);
        if (!(served->conversation ? converse(served->connection, *served->conversation)
                                   : serve(served->connection)))
          drop(served);
      }
      if (waits[1].revents != 0)
        accept(listener);
      if (waits[2].revents != 0)
        accept(secondListener);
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
  std::shared_ptr<SecondApi> secondApi;
  TemporaryFolder folder;
  std::shared_ptr<protocol::SharedPage> page = makePage();
  protocol::Descriptor listener = protocol::listenIn(folder.path());
  protocol::Descriptor secondListener = listenForSecondApi();
  protocol::Descriptor childEnded{::eventfd(0, EFD_CLOEXEC)};
  pid_t child;
  std::atomic<bool> sawLayer = false;

  std::recursive_mutex mutex; ///< For what follows. The serving thread may read `peers` without it.
  std::condition_variable_any wake;
  std::list<Peer> peers;
  std::optional<ExitStatus> status;
  int runningFor = -1;
  Conversation *conversing = nullptr;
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
  // Each launch needs about the memory that the last one freed, and fresh pages are costly.
  ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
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

std::vector<std::string> Session::openCalls() const {
  const auto text = [](const auto &letters) {
    return std::string(letters.data(), ::strnlen(letters.data(), letters.size()));
  };
  std::vector<std::string> calls;
  for (const protocol::OpenCall &call : state->page->calls)
    if (const std::string kernel = text(call.kernel); call.isTaken)
      calls.push_back(text(call.function) + (kernel.empty() ? "" : " for kernel " + kernel));
  return calls;
}

} // namespace kloupe::serve
