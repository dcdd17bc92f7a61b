#include "layer/transfer_sources.h"

#include "launch/content_store.h"
#include "layer/extensions.h"
#include "layer/table.h"

#include <algorithm>

#include <sys/mman.h>
#include <unistd.h>

namespace kloupe::layer {
namespace {

/// Of each kind. While there are more, new transfers are not watched.
constexpr size_t mostUnfinished = 1024;

struct Source {
  CommandPointer command;
  launch::RangeSet addresses;
  std::string hash;
};

struct Target {
  CommandPointer command;
  launch::Range addresses;
};

auto &sources() { return immortal<std::vector<Source>>(); }
auto &targets() { return immortal<std::vector<Target>>(); }

/// Empty if the memory has been given back to the system.
std::string hashOf(const launch::RangeSet &addresses) {
  const launch::Range hull = hullOf(addresses);
  const uint64_t start = hull.begin - (hull.begin % ::getpagesize());
  // NOLINTBEGIN(performance-no-int-to-ptr): they are the application's pointers.
  if (::msync(reinterpret_cast<void *>(start), hull.end - start, MS_ASYNC) != 0)
    return {};
  std::string rows;
  for (const launch::Range &row : addresses.ranges())
    rows += launch::contentHash({reinterpret_cast<const char *>(row.begin), row.end - row.begin});
  // NOLINTEND(performance-no-int-to-ptr)
  return launch::contentHash(rows);
}

void check(const Source &source, Breaches &breaches) {
  const std::string hash = extensionsEnqueue() ? source.hash : hashOf(source.addresses);
  if (hash != source.hash)
    breaches.push_back({protocol::Rule::TransferSourceChanged,
                        fmt::format("the host memory of this non-blocking {} was {} before the "
                                    "host knew the command to be complete",
                                    source.command->call, hash.empty() ? "freed" : "changed"),
                        source.command->stack});
}

} // namespace

void watchTransferSource(const CommandPointer &command, launch::RangeSet addresses) {
  const auto isWritten = [&](const Target &target) {
    return overlap(target.addresses, hullOf(addresses));
  };
  if (!wishes().order || addresses.empty() || sources().size() >= mostUnfinished ||
      targets().size() >= mostUnfinished || std::ranges::any_of(targets(), isWritten))
    return;
  std::string hash = hashOf(addresses);
  sources().push_back({command, std::move(addresses), std::move(hash)});
}

void expectHostWrite(const CommandPointer &command, launch::Range addresses, Breaches &breaches) {
  if (!wishes().order)
    return;
  std::erase_if(sources(), [&](const Source &source) {
    if (!overlap(hullOf(source.addresses), addresses))
      return false;
    check(source, breaches);
    return true;
  });
  if (!targets().empty() && targets().back().addresses == addresses &&
      targets().back().command->place.line && command->follows(*targets().back().command))
    targets().pop_back();
  targets().push_back({command, addresses});
}

void checkFinishedTransfers(Breaches &breaches) {
  std::erase_if(targets(), [](const Target &target) {
    return !target.command->isInCall && target.command->place.isDone();
  });
  std::erase_if(sources(), [&](const Source &source) {
    if (!source.command->place.isDone())
      return false;
    check(source, breaches);
    return true;
  });
}

void forgetTransferSources() { sources().clear(); }

} // namespace kloupe::layer
