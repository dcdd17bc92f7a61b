// How the layer and kloupe reach each other: a folder that only the user can enter, with a socket
// for messages and a page of shared memory for what must cost no system call.
#pragma once

#include "protocol/wishes.h"
#include "support/wire.h"

#include <array>
#include <atomic>
#include <memory>
#include <utility>

namespace kloupe::protocol {

/// The environment variable that names the folder.
constexpr const char *sessionVariable = "KLOUPE_SESSION";

/// Names the folder that has the sources of program binaries, so that it stays the same when an
/// application moves its own caches.
constexpr const char *sourcesVariable = "KLOUPE_SOURCES";
/// Inside it. OpenCV keeps its binaries here under the layer, so the source of each is known.
constexpr const char *openCvFolder = "/opencv/";

/// Empty if there is no place for a cache.
std::string sourceFolder();

class Descriptor {
public:
  explicit Descriptor(int owned = -1) : number(owned) {}
  Descriptor(Descriptor &&other) noexcept : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor();

  int get() const { return number; }

private:
  int number;
};

/// An OpenCL call that has not returned. It is still here if its process dies.
struct OpenCall {
  std::atomic<bool> isTaken;
  std::array<char, 44> function;
  std::array<char, 80> kernel;
};

struct SharedPage {
  std::atomic<uint64_t> launches;
  /// Raised when earlier choices no longer hold.
  std::atomic<uint64_t> generation;
  /// The number of a launch that takes so long that its enqueue should not wait for it.
  std::atomic<uint64_t> longLaunch;
  Wishes wishes; ///< Set before the application starts.
  std::array<OpenCall, 64> calls;
};

/// Makes the page if there is none yet.
std::shared_ptr<SharedPage> mapSharedPage(const std::string &folder);

/// The other side has gone.
class Disconnected : public Error {
public:
  Disconnected() : Error("the connection has closed") {}
};

class Connection {
public:
  explicit Connection(Descriptor connected) : socket(std::move(connected)) {}
  static Connection to(const std::string &folder);

  template <typename T> void send(const T &value) {
    wire::encode(*this, value);
    flush();
  }
  template <typename T> T receive() { return wire::take<T>(*this); }
  int descriptor() const { return socket.get(); }

  void put(const void *data, size_t size);
  void get(void *data, size_t size);

private:
  void flush();
  void sendAll(std::string_view bytes);
  size_t receiveSome(char *data, size_t size);

  Descriptor socket;
  std::string outgoing;
  std::vector<char> incoming;
  std::string_view unread; ///< Part of `incoming`.
};

Descriptor listenIn(const std::string &folder);

struct Peer {
  Connection connection;
  int process = 0;
};

/// Nothing if the caller has gone again, or is another user.
std::optional<Peer> acceptPeer(const Descriptor &listener);

} // namespace kloupe::protocol
