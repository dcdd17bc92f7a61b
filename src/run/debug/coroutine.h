// Work that can stop in the middle of a call and go on later.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace kloupe::debug {

/// The body has a thread of its own, but only one side runs at a time, so they share data freely.
/// The body must have ended before this is destroyed.
class Coroutine {
public:
  explicit Coroutine(std::function<void()> body)
      : thread([this, body = std::move(body)] {
          waitFor(Side::Body);
          try {
            body();
          } catch (...) {
            thrown = std::current_exception();
          }
          ended = true;
          passTo(Side::Caller);
        }) {}

  /// Runs the body until it yields or ends. What it throws comes out here.
  void resume() {
    passTo(Side::Body);
    waitFor(Side::Caller);
    if (thrown)
      std::rethrow_exception(std::exchange(thrown, nullptr));
  }
  /// For the body.
  void yield() {
    passTo(Side::Caller);
    waitFor(Side::Body);
  }
  bool hasEnded() const { return ended; }

private:
  enum class Side : bool { Caller, Body };

  void passTo(Side side) {
    std::scoped_lock lock(mutex);
    turn = side;
    changed.notify_one();
  }
  void waitFor(Side side) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return turn == side; });
  }

  std::mutex mutex;
  std::condition_variable changed;
  Side turn = Side::Caller;
  std::exception_ptr thrown;
  bool ended = false;
  std::jthread thread;
};

} // namespace kloupe::debug
