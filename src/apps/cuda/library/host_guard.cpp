// A guard covers only pages of which the device used every byte, so a fault there is always a
// conflict, and a correct program never meets one, not even in a system call.
#include "cuda/library/host_guard.h"

#include "cuda/library/link.h"
#include "cuda/library/streams.h"
#include "protocol/current_stack.h"

#include <csignal>
#include <deque>

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

namespace kloupe::cuda {
namespace {

/// Each splits a mapping, and Linux allows a process some 65,000.
constexpr size_t mostGuards = 4096;
constexpr size_t mostFreed = 1024;

struct Pages {
  Address begin = 0;
  Address end = 0;

  auto operator<=>(const Pages &) const = default;
  bool overlaps(const Pages &other) const { return begin < other.end && other.begin < end; }
  void protect(int access) const { ::mprotect(pointerTo(begin), end - begin, access); }
};

struct Guard {
  bool written = false; ///< These sort last, so that they win where guards overlap.
  Pages pages;
  uint64_t timeline = 0;

  auto operator<=>(const Guard &) const = default;
};

struct Guards {
  std::map<Guard, uint64_t> ticks;
  std::deque<Pages> freed;
  struct sigaction earlierHandler{};
};

Guards &guards() { return lasting<Guards>(); }

uint64_t pageSize() { return ::getpagesize(); }

Pages pagesAround(Address address, uint64_t size) {
  return {address / pageSize() * pageSize(),
          (address + size + pageSize() - 1) / pageSize() * pageSize()};
}

void apply(const Pages &changed) {
  for (const auto &[entry, tick] : guards().ticks)
    if (entry.pages.overlaps(changed))
      Pages{std::max(entry.pages.begin, changed.begin), std::min(entry.pages.end, changed.end)}
          .protect(entry.written ? PROT_NONE : PROT_READ);
}

template <typename Predicate> void release(Predicate matches) {
  std::vector<Pages> released;
  std::erase_if(guards().ticks, [&](const auto &entry) {
    if (!matches(entry.first, entry.second))
      return false;
    released.push_back(entry.first.pages);
    return true;
  });
  for (const Pages &pages : released) {
    pages.protect(PROT_READ | PROT_WRITE);
    apply(pages);
  }
}

struct Access {
  Address address = 0;
  bool isWrite = false;
};

/// A device address is none that x86 can form, so the fault does not tell it; a register does.
Access accessOf(const siginfo_t &fault, [[maybe_unused]] const ucontext_t &machine) {
  Access access{reinterpret_cast<Address>(fault.si_addr)};
#if defined(__x86_64__)
  constexpr greg_t writeBit = 2;
  access.isWrite = (machine.uc_mcontext.gregs[REG_ERR] & writeBit) != 0;
  if (fault.si_code == SI_KERNEL)
    for (const greg_t value : std::span(machine.uc_mcontext.gregs, REG_RSP))
      if (static_cast<Address>(value) >> 47 == 1)
        access.address = value;
#endif
  return access;
}

/// True if the access can now go ahead.
bool reportFault(const Access &access) {
  const bool isInView = access.address - hostView() < arenaBytes;
  if (!isInView && access.address >> 47 != 1)
    return false;
  HostStack stack = protocol::currentStack();
  if (!stack.empty() && !stack.front().module.empty()) {
    stack.erase(stack.begin()); // The return from the signal.
    if (!stack.empty())
      ++stack.front().address; // This one is no return address.
  }
  const std::scoped_lock lock(apiMutex());
  tell(HostFault{access.address, access.isWrite, hostClock(), std::move(stack)});
  if (isInView)
    unguard({.address = access.address, .size = 1});
  return isInView;
}

void onFault(int signal, siginfo_t *fault, void *machine) {
  const int savedErrno = errno;
  if (fault->si_code > 0 && !isInsideCall() &&
      reportFault(accessOf(*fault, *static_cast<ucontext_t *>(machine)))) {
    errno = savedErrno;
    return;
  }
  const struct sigaction &earlier = guards().earlierHandler;
  if ((earlier.sa_flags & SA_SIGINFO) != 0)
    return earlier.sa_sigaction(signal, fault, machine);
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
    return earlier.sa_handler(signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// An application that puts its own handler there later would take our faults for crashes.
bool handlerIsOurs() {
  struct sigaction now{};
  return ::sigaction(SIGSEGV, nullptr, &now) == 0 && now.sa_sigaction == onFault;
}

} // namespace

void watchHostFaults() {
  struct sigaction handler{};
  handler.sa_sigaction = onFault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  ::sigaction(SIGSEGV, &handler, &guards().earlierHandler);
}

void guard(const std::vector<Touched> &ranges, Stamp stamp) {
  if (ranges.empty() || !handlerIsOurs())
    return;
  for (const Touched &range : ranges) {
    const Pages pages{pagesAround(0, range.address).end,
                      pagesAround(range.address + range.size, 0).begin};
    if (pages.begin >= pages.end || guards().ticks.size() >= mostGuards)
      continue;
    if (guards().ticks.insert_or_assign({range.written, pages, stamp.timeline}, stamp.tick).second)
      apply(pages);
  }
}

void releaseGuards(const Clock &waitedFor) {
  release(
      [&](const Guard &entry, uint64_t tick) { return waitedFor.covers({entry.timeline, tick}); });
}

void dropGuards() {
  release([](const Guard &, uint64_t) { return true; });
}

void guardFreed(const Block &block) {
  unguard(block);
  std::deque<Pages> &freed = guards().freed;
  if (freed.size() == mostFreed) {
    freed.front().protect(PROT_READ | PROT_WRITE);
    freed.pop_front();
  }
  freed.emplace_back(pagesAround(block.address, block.size)).protect(PROT_NONE);
}

void unguard(const Block &block) {
  const Pages pages = pagesAround(block.address, block.size);
  release([&](const Guard &entry, uint64_t) { return entry.pages.overlaps(pages); });
  std::erase_if(guards().freed, [&](const Pages &freed) {
    if (freed.overlaps(pages))
      freed.protect(PROT_READ | PROT_WRITE);
    return freed.overlaps(pages);
  });
}

} // namespace kloupe::cuda
