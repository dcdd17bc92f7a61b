#include "layer/accesses.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

/// The latest unfinished accesses of a storage that a new one is compared with.
constexpr size_t mostRecent = 64;

/// The first byte that both certainly touch, or the start of a range that has one.
std::optional<uint64_t> firstShared(const Touch &one, const Touch &other) {
  if (!other.isExact)
    return one.isExact ? firstShared(other, one) : std::nullopt;
  const std::vector<launch::Range> &theirs = other.bytes.ranges();
  for (const launch::Range &range : one.bytes.ranges()) {
    const auto next = std::ranges::upper_bound(theirs, range.begin, {}, &launch::Range::end);
    if (one.isExact ? next != theirs.end() && next->begin < range.end : other.bytes.covers(range))
      return std::max(range.begin, next->begin);
  }
  return std::nullopt;
}

std::string actorOf(const Command &command) {
  return command.kernel.empty() ? command.call : "kernel " + command.kernel;
}

void judge(const Access &one, const Access &other, Breaches &breaches) {
  const bool oneIsLater = one.command->serial > other.command->serial;
  const Access &later = oneIsLater ? one : other;
  const Access &earlier = oneIsLater ? other : one;
  for (const auto &[laterWrites, earlierWrites] :
       {std::pair(true, true), std::pair(true, false), std::pair(false, true)}) {
    const std::optional<uint64_t> byte = firstShared(
        laterWrites ? later.writes : later.reads, earlierWrites ? earlier.writes : earlier.reads);
    if (!byte)
      continue;
    const auto verb = [](bool writes) { return writes ? "writes" : "reads"; };
    const std::string deed = fmt::format("{} {} {} at byte {}", actorOf(*later.command),
                                         verb(laterWrites), later.role, *byte - later.window.begin);
    protocol::RuleBroken breach{.stack = later.command->stack,
                                .kernel = later.command->kernel,
                                .noteStack = earlier.command->stack,
                                .launch = later.command->launch};
    if (earlier.isMapping) {
      breach.rule = protocol::Rule::MappedBuffer;
      breach.message = fmt::format("{}, which the host has mapped for {}", deed,
                                   earlierWrites ? "writing" : "reading");
      breach.note = fmt::format("{} mapped it here", earlier.command->call);
    } else {
      breach.rule = protocol::Rule::UnorderedCommands;
      breach.message = fmt::format("{}, which {} {}, and nothing orders the two", deed,
                                   actorOf(*earlier.command), verb(earlierWrites));
      breach.note = fmt::format("{} was enqueued here", actorOf(*earlier.command));
    }
    breaches.push_back(std::move(breach));
    return;
  }
}

} // namespace

bool Access::hasWritingRival() const {
  return std::ranges::any_of(
      rivals, [](const auto &rival) { return !rival->isKnown || !rival->writes.bytes.empty(); });
}

bool Access::meetsMapping() const { return std::ranges::any_of(rivals, &Access::isMapping); }

std::shared_ptr<Access> beginAccess(Storage &storage, const CommandPointer &command,
                                    launch::Range window, std::string role) {
  auto access = std::make_shared<Access>(Access{command, window, std::move(role)});
  if (wishes().rules && !command->kernel.empty() && command->gates.empty() && !command->isVague)
    for (const Mapping &mapping : storage.mappings)
      if (overlap(mapping.range, window) && command->follows(*mapping.command)) {
        const Touch mapped{mapping.bytes};
        access->rivals.push_back(
            std::make_shared<Access>(Access{.command = mapping.command,
                                            .isMapping = true,
                                            .isKnown = true,
                                            .reads = mapped,
                                            .writes = mapping.forWriting ? mapped : Touch{}}));
      }
  if (!wishes().order)
    return access;
  std::erase_if(storage.recent, [](const auto &old) { return old->command->place.isDone(); });
  for (const auto &earlier : storage.recent)
    if (overlap(earlier->window, window) && command->racesWith(*earlier->command))
      access->rivals.push_back(earlier);
  storage.isContended |= access->hasWritingRival();
  if (storage.recent.size() == mostRecent)
    storage.recent.erase(storage.recent.begin());
  storage.recent.push_back(access);
  return access;
}

void settle(const std::shared_ptr<Access> &access, Touch reads, Touch writes, Breaches &breaches) {
  access->isKnown = true;
  access->reads = std::move(reads);
  access->writes = std::move(writes);
  for (const auto &rival : std::exchange(access->rivals, {})) {
    if (rival->isKnown)
      judge(*access, *rival, breaches);
    else
      rival->rivals.push_back(access);
  }
}

} // namespace kloupe::layer
