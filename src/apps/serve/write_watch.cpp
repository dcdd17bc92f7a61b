#include "serve/write_watch.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include <sys/mman.h>
#include <unistd.h>

namespace kloupe::serve {
namespace {

/// Each open chunk may take one of the 65,530 mappings that a process has.
constexpr uint64_t mostChunks = 1024;
constexpr uint64_t smallestChunk = uint64_t{64} << 10;
constexpr size_t longestRun = 16;
constexpr size_t runGrowth = 3;
/// Up to this many saved bytes keep their memory for the next launch.
constexpr uint64_t worthKeeping = uint64_t{16} << 20;

std::vector<WriteWatch *> watches;
struct sigaction earlierAction;

uint64_t roundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

} // namespace

WriteWatch::WriteWatch(std::span<uint8_t> watched) : memory(watched) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    ::sigaction(SIGSEGV, &action, &earlierAction);
  });
  const uint64_t page = ::getpagesize();
  const auto address = reinterpret_cast<uintptr_t>(memory.data());
  pages.begin = std::min<uint64_t>(roundUp(address, page) - address, memory.size());
  pages.end = pages.begin + ((memory.size() - pages.begin) / page * page);
  chunkSize = roundUp(std::max(smallestChunk, memory.size() / mostChunks), page);
  states = std::vector<std::atomic<State>>(roundUp(pages.end - pages.begin, chunkSize) / chunkSize);
  fills.resize(states.size());
  watches.reserve(watches.size() + 1);
  saved = std::make_unique_for_overwrite<uint8_t[]>(memory.size()); // NOLINT(*-c-arrays)
  watches.push_back(this);
  std::ranges::fill(states, State::Open);
  forgetChanges();
}

WriteWatch::~WriteWatch() {
  protect(pages, true);
  std::erase(watches, this);
}

void WriteWatch::onFault(int signal, siginfo_t *fault, void * /*context*/) {
  const auto address = reinterpret_cast<uintptr_t>(fault->si_addr);
  for (WriteWatch *watch : watches) {
    const uint64_t offset = address - reinterpret_cast<uintptr_t>(watch->memory.data());
    if (offset >= watch->pages.begin && offset < watch->pages.end &&
        watch->open((offset - watch->pages.begin) / watch->chunkSize))
      return;
  }
  ::sigaction(signal, &earlierAction, nullptr);
  ::raise(signal);
}

launch::Range WriteWatch::chunkRange(size_t chunk) const {
  const uint64_t begin = pages.begin + (chunk * chunkSize);
  return {begin, std::min(begin + chunkSize, pages.end)};
}

bool WriteWatch::protect(launch::Range range, bool writable) const {
  return range.begin == range.end ||
         ::mprotect(memory.data() + range.begin, range.end - range.begin,
                    writable ? PROT_READ | PROT_WRITE : PROT_READ) == 0;
}

void WriteWatch::save(launch::Range range) const {
  std::memcpy(saved.get() + range.begin, memory.data() + range.begin, range.end - range.begin);
}

void WriteWatch::saveChunk(size_t chunk) {
  const launch::Range range = chunkRange(chunk);
  const uint8_t *first = &memory[range.begin];
  const bool isUniform = std::memcmp(first, first + 1, range.end - range.begin - 1) == 0;
  fills[chunk] = isUniform ? std::optional(*first) : std::nullopt;
  if (!isUniform)
    save(range);
}

/// A thread that finds another at work here returns, and faults again until that one is done.
/// A fault costs more than saving a chunk does, so one after a run of open chunks opens further.
bool WriteWatch::open(size_t chunk) {
  size_t behind = 0;
  while (behind < std::min(chunk, longestRun) && states[chunk - behind - 1] != State::Closed)
    ++behind;
  const size_t wanted = std::min(states.size(), chunk + 1 + (behind * runGrowth));
  size_t end = chunk;
  for (State expected = State::Closed;
       end < wanted && states[end].compare_exchange_strong(expected, State::Opening);)
    ++end;
  if (end == chunk)
    return true;
  const launch::Range range{chunkRange(chunk).begin, chunkRange(end - 1).end};
  for (size_t each = chunk; each < end; ++each)
    saveChunk(each);
  const bool opened = protect(range, true);
  for (; chunk < end; ++chunk)
    states[chunk] = State::Open;
  return opened;
}

void WriteWatch::forgetChanges() {
  save({0, pages.begin});
  save({pages.end, memory.size()});
  launch::RangeSet opened;
  for (size_t chunk = 0; chunk < states.size(); ++chunk)
    if (states[chunk].load(std::memory_order_relaxed) == State::Open) {
      opened.add(chunkRange(chunk));
      states[chunk] = State::Closed;
    }
  if (protocol::sizeOf(opened) > worthKeeping) {
    const uint64_t page = ::getpagesize();
    const auto start = reinterpret_cast<uintptr_t>(saved.get());
    const uint64_t first = roundUp(start + pages.begin, page) - start;
    ::madvise(saved.get() + first, (pages.end - first) / page * page, MADV_DONTNEED);
  }
  // A chunk that cannot be closed stays open, and so is always compared.
  for (const launch::Range &range : opened.ranges())
    if (!protect(range, false))
      for (uint64_t at = range.begin; at < range.end; at += chunkSize)
        open((at - pages.begin) / chunkSize);
}

launch::RangeSet WriteWatch::takeChanges(uint64_t unit) {
  launch::RangeSet changes;
  std::vector<uint8_t> filled;
  const auto compare = [&](launch::Range range, std::optional<uint8_t> fill = {}) {
    const uint64_t size = range.end - range.begin;
    if (fill && (filled.empty() || filled.front() != *fill))
      filled.assign(chunkSize, *fill);
    protocol::addDifferences(changes, {fill ? filled.data() : saved.get() + range.begin, size},
                             memory.subspan(range.begin, size), range.begin, unit);
  };
  compare({0, pages.begin});
  for (size_t chunk = 0; chunk < states.size(); ++chunk)
    if (states[chunk].load(std::memory_order_relaxed) == State::Open)
      compare(chunkRange(chunk), fills[chunk]);
  compare({pages.end, memory.size()});
  forgetChanges();
  return changes;
}

} // namespace kloupe::serve
