// How a function becomes an entry point of CUDA's APIs.
//
//   KLOUPE_ENTRY(cuStreamCreate, Context, [](Handle *stream, unsigned flags) { ... });
//
// A body returns nothing, and throws a Failure. One lock lets one call in at a time. Whether a call
// belongs to the runtime API, which keeps a last error and makes its own context, follows from its
// name, so one body often serves both APIs.
#pragma once

#include "cuda/protocol/messages.h"

#include <algorithm>
#include <functional>
#include <mutex>

namespace kloupe::cuda {

struct Failure {
  Status status = Status::InvalidValue;
  std::string reason;
  /// Programs provoke it as a way to ask, or kloupe has already said what is wrong.
  bool isQuiet = false;
};

template <typename... Args>
[[noreturn]] void refuse(Status status, fmt::format_string<Args...> reason, Args &&...args) {
  throw Failure{status, fmt::format(reason, std::forward<Args>(args)...)};
}
[[noreturn]] void refuseQuietly(Status status);
/// For a use of a function that kloupe lacks. The summary names it.
[[noreturn]] void refuseUnsupported(std::string_view use);
/// Refuses with InvalidValue unless it holds.
void require(bool holds, const char *reason);

/// A parameter that must not be null.
template <typename T> T &given(T *pointer) {
  require(pointer != nullptr, "a pointer that it needs is null");
  return *pointer;
}
/// Stores a result that the caller may not want.
template <typename T, typename Value> void offer(T *pointer, const Value &value) {
  if (pointer)
    *pointer = value;
}

/// What must exist before a body runs.
enum class Needs : uint8_t { Nothing, Driver, Context };

class Call {
public:
  Call(std::string_view symbol, const void *returnAddress) noexcept;
  ~Call();
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;

  static Call &current();

  void begin(Needs needs);
  /// In a catch block: turns the exception into the call's result.
  Status failed() noexcept;

  bool isRuntime() const { return name.starts_with("cuda") || name.starts_with("__"); }
  /// The null stream means the calling thread's.
  bool isPerThread() const { return name.ends_with("_ptsz"); }
  const Origin &origin();
  const void *const caller;
  /// Runs the application's code, which may block, without the lock.
  void runUnlocked(const std::function<void()> &work);
  /// Nobody sees this call's result.
  void markSilent() { isSilent = true; }

private:
  std::string_view name;
  Call *outer;
  HostStack pythonStack;
  std::optional<Origin> knownOrigin;
  std::unique_lock<std::mutex> lock;
  bool isSilent = false;
};

std::mutex &apiMutex();
/// Whether this thread holds that lock.
bool isInsideCall();
/// The runtime's error for this thread. Only with `clear` is it forgotten.
Status lastError(bool clear);

template <size_t size> struct EntryName {
  constexpr EntryName(const char (&literal)[size]) { std::copy_n(literal, size, text); }
  char text[size]{};
};

template <EntryName name, Needs needs, auto body> struct Entry;
template <EntryName name, Needs needs, typename... Args, void (*body)(Args...)>
struct Entry<name, needs, body> {
  static Status call(Args... args) noexcept {
    Call active(name.text, __builtin_return_address(0));
    try {
      active.begin(needs);
      body(args...);
      return Status::Success;
    } catch (...) {
      return active.failed();
    }
  }
};

} // namespace kloupe::cuda

/// A function that is called as it is: it returns no Status, and must not throw.
#define KLOUPE_PLAIN_ENTRY(name, ...)                                                              \
  extern "C" [[gnu::visibility("default")]] constinit const auto kloupe_##name = +(__VA_ARGS__)

#define KLOUPE_ENTRY(name, needs, ...)                                                             \
  constexpr auto body_##name = +(__VA_ARGS__);                                                     \
  KLOUPE_PLAIN_ENTRY(name, &Entry<#name, Needs::needs, body_##name>::call)

/// Also makes the twin that takes the null stream for the calling thread's.
#define KLOUPE_STREAM_ENTRY(name, ...)                                                             \
  KLOUPE_ENTRY(name, Context, __VA_ARGS__);                                                        \
  KLOUPE_ENTRY(name##_ptsz, Context, body_##name)

/// One body under two names: in both APIs, or in two versions of one.
#define KLOUPE_ENTRIES(first, second, needs, ...)                                                  \
  KLOUPE_ENTRY(first, needs, __VA_ARGS__);                                                         \
  KLOUPE_ENTRY(second, needs, body_##first)

#define KLOUPE_STREAM_ENTRIES(first, second, ...)                                                  \
  KLOUPE_STREAM_ENTRY(first, __VA_ARGS__);                                                         \
  KLOUPE_STREAM_ENTRY(second, body_##first)
