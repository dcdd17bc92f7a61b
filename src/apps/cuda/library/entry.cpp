// What happens around every call: the lock, start-up, and the handling of failures.
#include "cuda/library/entry.h"

#include "cuda/library/context.h"
#include "cuda/library/link.h"
#include "protocol/current_stack.h"

#include <unistd.h>

namespace kloupe::cuda {
namespace {

thread_local Call *innermost = nullptr;
thread_local bool holdsLock = false;
thread_local Status threadError = Status::Success;
thread_local bool hasUnseenError = false;

/// As the program's source spells it: without _v2, _ptsz and the like.
std::string sourceName(std::string_view symbol) {
  if (symbol.starts_with("__cudaLaunchKernel"))
    return "<<<...>>>";
  return std::string(symbol.substr(0, symbol.find('_', 2)));
}

Failure caughtFailure() {
  try {
    throw;
  } catch (const Failure &failure) {
    return failure;
  } catch (const std::bad_alloc &) {
    return {Status::OutOfMemory, "the host is out of memory"};
  } catch (const std::exception &error) {
    return {Status::Unknown, error.what()};
  }
}

} // namespace

void refuseQuietly(Status status) { throw Failure{.status = status, .isQuiet = true}; }

void refuseUnsupported(std::string_view use) {
  ask(Unsupported{fmt::format("{} {}", Call::current().origin().function, use)});
  refuseQuietly(Status::NotSupported);
}

void require(bool holds, const char *reason) {
  if (!holds)
    throw Failure{Status::InvalidValue, reason};
}

std::mutex &apiMutex() {
  static std::mutex mutex;
  return mutex;
}

bool isInsideCall() { return holdsLock; }

Call::Call(std::string_view symbol, const void *returnAddress) noexcept
    : caller(returnAddress), name(symbol), outer(std::exchange(innermost, this)),
      pythonStack(protocol::stackBehindCtypes(caller)), lock(apiMutex()) {
  holdsLock = true;
}

Call::~Call() {
  holdsLock = false;
  innermost = outer;
}

Call &Call::current() { return *innermost; }

void Call::begin(Needs needs) {
  if (needs == Needs::Nothing)
    return;
  if (isRuntime())
    startDriver();
  requireDriver();
  if (needs == Needs::Driver)
    return;
  if (isRuntime())
    adoptPrimaryContext();
  if (currentContext().faultIsKnown)
    refuseQuietly(currentContext().fault);
}

const Origin &Call::origin() {
  if (!knownOrigin)
    knownOrigin = {sourceName(name), pythonStack.empty() ? protocol::currentStack() : pythonStack};
  return *knownOrigin;
}

void Call::runUnlocked(const std::function<void()> &work) {
  holdsLock = false;
  lock.unlock();
  work();
  lock.lock();
  holdsLock = true;
}

Status Call::failed() noexcept {
  const Failure failure = caughtFailure();
  if (isRuntime())
    threadError = failure.status;
  if (!failure.isQuiet) {
    hasUnseenError = hasUnseenError || isSilent;
    tell(CallFailed{failure.status, failure.reason, isSilent, static_cast<uint64_t>(::gettid()),
                    origin()});
  }
  return failure.status;
}

Status lastError(bool clear) {
  if (std::exchange(hasUnseenError, false)) {
    const std::scoped_lock lock(apiMutex());
    tell(ErrorSeen{static_cast<uint64_t>(::gettid())});
  }
  return clear ? std::exchange(threadError, Status::Success) : threadError;
}

extern "C" [[gnu::visibility("default")]] int kloupe_unsupported(const char *name) noexcept {
  const Call call(name, nullptr);
  tell(Unsupported{name});
  if (call.isRuntime())
    threadError = Status::NotSupported;
  return static_cast<int>(Status::NotSupported);
}

} // namespace kloupe::cuda
