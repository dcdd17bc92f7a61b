#include "support/child_tasks.h"

#include "support/bytes.h"
#include "support/error.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <list>

namespace kloupe {
namespace {

/// The parent's end of a pipe, and what has come through it.
struct Channel {
  int descriptor = -1;
  std::string received;

  /// Opens the pipe and gives the child's end.
  int open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      failWithErrno("cannot make a pipe");
    descriptor = ends[0];
    return ends[1];
  }

  void receive() {
    std::array<char, 65536> buffer;
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count > 0) {
      received.append(buffer.data(), size_t(count));
    } else if (count == 0 || errno != EINTR) {
      close(descriptor);
      descriptor = -1;
    }
  }
};

struct Child {
  size_t index = 0;
  pid_t process = 0;
  Channel messages;
  Channel errors;
};

unsigned usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? unsigned(CPU_COUNT(&cores)) : 1;
}

void writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR)
      _exit(1);
    bytes.remove_prefix(size_t(std::max<ssize_t>(count, 0)));
  }
}

[[noreturn]] void runInChild(size_t index, const ChildTask &task, int messages, int errors) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit noCoreFile{};
  setrlimit(RLIMIT_CORE, &noCoreFile);
  dup2(errors, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  try {
    task(index, [&](std::string_view message) {
      const uint64_t size = message.size();
      writeAll(messages, {reinterpret_cast<const char *>(&size), sizeof size});
      writeAll(messages, message);
    });
  } catch (const std::exception &error) {
    writeAll(errors, error.what());
    _exit(1);
  }
  _exit(0);
}

Child start(size_t index, const ChildTask &task) {
  Child child{.index = index};
  const int messages = child.messages.open();
  const int errors = child.errors.open();
  child.process = fork();
  if (child.process < 0)
    failWithErrno("cannot start a process");
  if (child.process == 0)
    runInChild(index, task, messages, errors);
  close(messages);
  close(errors);
  return child;
}

void receiveFromAny(std::list<Child> &children) {
  std::vector<Channel *> channels;
  std::vector<pollfd> waiting;
  for (Child &child : children) {
    for (Channel *channel : {&child.messages, &child.errors}) {
      channels.push_back(channel);
      waiting.push_back({.fd = channel->descriptor, .events = POLLIN});
    }
  }
  if (poll(waiting.data(), waiting.size(), -1) < 0 && errno != EINTR)
    failWithErrno("cannot wait for a process");
  for (size_t i = 0; i < waiting.size(); ++i)
    if (waiting[i].revents != 0)
      channels[i]->receive();
}

ChildResult finish(Child &child) {
  int status = 0;
  while (waitpid(child.process, &status, 0) < 0 && errno == EINTR) {
  }
  const Bytes stream = Bytes::own(std::move(child.messages.received));
  std::string_view last;
  for (uint64_t at = 0; stream.holds(at, 8) && stream.holds(at + 8, stream.u64(at, "a size"));) {
    last = stream.text().substr(at + 8, stream.u64(at, "a size"));
    at += 8 + last.size();
  }
  return {ExitStatus::fromWait(status), std::string(last), std::move(child.errors.received)};
}

} // namespace

std::vector<ChildResult> runChildTasks(size_t count, unsigned jobs, const ChildTask &task) {
  const size_t atOnce = jobs != 0 ? jobs : usableCores();
  std::vector<ChildResult> results(count);
  std::list<Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    while (next < count && running.size() < atOnce)
      running.push_back(start(next++, task));
    receiveFromAny(running);
    running.remove_if([&](Child &child) {
      const bool ended = child.messages.descriptor < 0 && child.errors.descriptor < 0;
      if (ended)
        results[child.index] = finish(child);
      return ended;
    });
  }
  return results;
}

} // namespace kloupe
