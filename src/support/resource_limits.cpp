#include "support/resource_limits.h"

#include "support/error.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

namespace kloupe {
namespace {

/// LLVM prints the same words when malloc fails.
constexpr const char *outOfMemory = "out of memory";

/// What RLIMIT_DATA counts.
uint64_t mappedBytes() {
  std::ifstream fields("/proc/self/statm");
  uint64_t pages = 0;
  for (int field = 0; field < 6; ++field)
    fields >> pages;
  return pages * ::getpagesize();
}

rlimit limitOn(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(resource, &limit);
  return limit;
}

void setLimit(int resource, uint64_t most) {
  const rlimit limit{most, limitOn(resource).rlim_max};
  ::setrlimit(resource, &limit);
}

} // namespace

ResourceLimits::ResourceLimits()
    : ResourceLimits([] {
        std::fputs(outOfMemory, stderr);
        ::_exit(1);
      }) {}

ResourceLimits::ResourceLimits(std::new_handler onExhausted)
    : inherited(mappedBytes()), usersMemory(limitOn(RLIMIT_DATA).rlim_cur),
      usersFileSize(limitOn(RLIMIT_FSIZE).rlim_cur) {
  // RLIMIT_CPU counts whole seconds only.
  sigevent expiry{};
  expiry.sigev_notify = SIGEV_SIGNAL;
  expiry.sigev_signo = SIGXCPU;
  if (::timer_create(CLOCK_PROCESS_CPUTIME_ID, &expiry, &timer) != 0)
    failWithErrno("cannot limit a process's time");
  earlierHandler = std::set_new_handler(onExhausted);
}

ResourceLimits::~ResourceLimits() {
  setLimit(RLIMIT_DATA, usersMemory);
  setLimit(RLIMIT_FSIZE, usersFileSize);
  ::timer_delete(timer);
  std::set_new_handler(earlierHandler);
}

void ResourceLimits::allowMemory(uint64_t bytes) const {
  setLimit(RLIMIT_DATA, std::min(usersMemory, inherited + bytes));
}

void ResourceLimits::allowTime(std::chrono::nanoseconds processorTime) const {
  const auto [seconds, nanoseconds] = std::lldiv(processorTime.count(), std::nano::den);
  const itimerspec deadline{.it_value = {seconds, nanoseconds}};
  ::timer_settime(timer, TIMER_ABSTIME, &deadline, nullptr);
}

void ResourceLimits::allowFileSize(uint64_t bytes) const {
  std::signal(SIGXFSZ, SIG_DFL);
  setLimit(RLIMIT_FSIZE, std::min(usersFileSize, bytes));
}

bool ranOutOfMemory(const ChildResult &child) {
  return !child.status.ok() && child.errors.find(outOfMemory) != std::string::npos;
}

bool ranOutOfTime(const ChildResult &child) { return child.status.signal == SIGXCPU; }

} // namespace kloupe
