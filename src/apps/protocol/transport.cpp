#include "protocol/transport.h"

#include "support/paths.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace kloupe::protocol {
namespace {

/// Anything larger goes straight between its owner and the socket.
constexpr size_t bufferSize = size_t{32} << 10;

/// A new socket, bound or connected. The address goes through /proc, since it has room for only 107
/// characters and TMPDIR may be longer.
Descriptor openSocket(const std::string &folder, int (*attach)(int, const sockaddr *, socklen_t)) {
  const Descriptor place(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (place.get() < 0)
    failWithErrno(folder);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/socket", place.get())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  while (attach(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof address) != 0)
    if (errno != EINTR)
      failWithErrno(folder + "/socket");
  return socket;
}

} // namespace

std::string sourceFolder() {
  const char *given = std::getenv(sourcesVariable);
  // The number changes with the encoding of launch::Program, and with what the layer puts there.
  return given ? given : cachePath("sources-3");
}

Descriptor::~Descriptor() {
  if (number >= 0)
    ::close(number);
}

std::shared_ptr<SharedPage> mapSharedPage(const std::string &folder) {
  const std::string path = folder + "/page";
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Room is claimed now, as a full disk would otherwise be a SIGBUS later.
  if (file.get() < 0 || (errno = ::posix_fallocate(file.get(), 0, sizeof(SharedPage))) != 0)
    failWithErrno(path);
  void *page =
      ::mmap(nullptr, sizeof(SharedPage), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (page == MAP_FAILED)
    failWithErrno(path);
  return {static_cast<SharedPage *>(page),
          [](SharedPage *mapped) { ::munmap(mapped, sizeof(SharedPage)); }};
}

Connection Connection::to(const std::string &folder) {
  return Connection(openSocket(folder, ::connect));
}

void Connection::put(const void *data, size_t size) {
  const std::string_view bytes(static_cast<const char *>(data), size);
  if (outgoing.size() + size > bufferSize)
    flush();
  if (size > bufferSize)
    sendAll(bytes);
  else
    outgoing += bytes;
}

void Connection::flush() {
  sendAll(outgoing);
  outgoing.clear();
}

void Connection::sendAll(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0)
      bytes.remove_prefix(sent);
    else if (errno != EINTR)
      throw Disconnected();
  }
}

size_t Connection::receiveSome(char *data, size_t size) {
  for (;;) {
    const ssize_t received = ::recv(socket.get(), data, size, 0);
    if (received > 0)
      return received;
    if (received == 0 || errno != EINTR)
      throw Disconnected();
  }
}

void Connection::get(void *data, size_t size) {
  for (char *next = static_cast<char *>(data); size > 0;) {
    size_t count = 0;
    if (!unread.empty()) {
      count = unread.copy(next, size);
      unread.remove_prefix(count);
    } else if (size >= bufferSize) {
      count = receiveSome(next, size);
    } else {
      incoming.resize(bufferSize);
      unread = {incoming.data(), receiveSome(incoming.data(), bufferSize)};
    }
    next += count;
    size -= count;
  }
}

Descriptor listenIn(const std::string &folder) {
  Descriptor listener = openSocket(folder, ::bind);
  if (::listen(listener.get(), SOMAXCONN) != 0)
    failWithErrno(folder + "/socket");
  return listener;
}

std::optional<Peer> acceptPeer(const Descriptor &listener) {
  Descriptor socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket.get() < 0 && errno != EINTR && errno != ECONNABORTED)
    failWithErrno("cannot accept the application's connection");
  ucred caller{};
  socklen_t size = sizeof caller;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0 ||
      caller.uid != ::geteuid())
    return std::nullopt;
  return Peer{Connection(std::move(socket)), caller.pid};
}

} // namespace kloupe::protocol
