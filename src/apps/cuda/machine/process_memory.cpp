// The lifetime of allocations, and the host's own accesses to them.
#include "cuda/machine/process.h"

#include "kernel/limits.h"
#include "support/text.h"

namespace kloupe::cuda {
namespace {

using findings::FindingKind;

struct KindWords {
  const char *noun;
  const char *freedBy;
};

/// In the order of MemoryKind.
constexpr KindWords kindWords[] = {
    {"device memory", "cudaFree"},
    {"managed memory", "cudaFree"},
    {"pinned memory", "cudaFreeHost"},
    {"registered memory", "cudaHostUnregister"},
    {"another process's memory", "cudaIpcCloseMemHandle"},
    {"an array", "cudaFreeArray"},
    {"a texture or surface object", "cudaDestroyTextureObject"},
    {"a variable", "unloading its module"},
    {"a managed variable", "unloading its module"},
};

const KindWords &wordsFor(MemoryKind kind) {
  if (static_cast<size_t>(kind) >= std::size(kindWords))
    fail("a message names an unknown kind of memory");
  return kindWords[static_cast<size_t>(kind)];
}

} // namespace

bool Process::Record::isInHostView() const {
  return kind == MemoryKind::Managed || kind == MemoryKind::Pinned ||
         kind == MemoryKind::ManagedVariable;
}

std::string Process::Record::describe() const {
  return fmt::format("the {} of {}", counted(block.size, "byte"),
                     variable.empty() ? wordsFor(kind).noun : "`" + variable + "`");
}

Process::Record *Process::allocate(MemoryKind kind, Block given, const Origin *origin) {
  Record record{kind, given, origin};
  Block &block = record.block;
  if (kind != MemoryKind::Imported) {
    const std::optional<uint64_t> offset = machine.arena->take(given.size);
    if (!offset)
      return nullptr;
    block.offset = *offset;
  } else if (given.size > arenaBytes || given.offset > arenaBytes - given.size) {
    return nullptr;
  }
  const bool isRegistered = kind == MemoryKind::Registered;
  engine::Allocation &allocation = memory.allocate(
      block.size, machine.arena->at(block.offset),
      record.isInHostView() ? hostView + block.offset
                            : (isRegistered || kind == MemoryKind::Imported ? given.address : 0));
  block.address = allocation.address;
  allocation.name = wordsFor(kind).noun;
  allocation.isAlwaysSet = record.isInHostView() || isRegistered || kind == MemoryKind::Imported ||
                           kind == MemoryKind::Descriptor;
  registered += isRegistered ? 1 : 0;
  return &(records[block.address] = std::move(record));
}

void Process::release(Record &record, const Origin *origin) {
  memory.free(allocationOf(record));
  if (record.ownsBytes())
    machine.arena->giveBack(record.block.offset);
  registered -= record.kind == MemoryKind::Registered ? 1 : 0;
  record.freed = origin;
  record.history = {};
  freed.push_back(record.block.address);
  if (freed.size() <= engine::limits::freedAllocations)
    return;
  if (const auto oldest = records.find(freed.front());
      oldest != records.end() && !oldest->second.isLive() && &oldest->second != &record)
    records.erase(oldest);
  freed.pop_front();
}

Process::Record *Process::recordAt(Address address) {
  const engine::Allocation *allocation = memory.find(address);
  const auto found = allocation ? records.find(allocation->address) : records.end();
  if (found == records.end())
    return nullptr;
  // The application's own bytes lie around registered ones, and take their place afterwards.
  Record &record = found->second;
  const bool isOrdinary = record.kind == MemoryKind::Registered &&
                          (!record.isLive() || address - record.block.address >= record.block.size);
  return isOrdinary ? nullptr : &record;
}

engine::Allocation &Process::allocationOf(const Record &record) {
  return *memory.all().at(record.block.address);
}

void Process::addHistory(findings::Finding &finding, const Record &record) {
  if (record.made)
    finding.hints.push_back("the memory was allocated " + places.byWhom(*record.made));
  if (record.freed)
    finding.hints.push_back("it was freed " + places.byWhom(*record.freed));
}

void Process::reportMisuse(FindingKind kind, std::string message, const HostStack &stack,
                           const Record *record) {
  if (!checks.memory)
    return;
  findings::Finding finding = places.finding(kind, std::move(message), stack);
  if (record)
    addHistory(finding, *record);
  machine.report(std::move(finding));
}

void Process::reportLeak(const Record &record) {
  if (machine.settings.leaks && record.made)
    machine.report(places.finding(FindingKind::Leak,
                                  fmt::format("{} that {} allocated here are never freed",
                                              record.describe(), record.made->function),
                                  record.made->stack));
}

Block Process::reply(Allocate &message) {
  const Record *made =
      allocate(message.kind, message.given, places.keep(std::move(message.origin)));
  return made ? made->block : Block{};
}

Status Process::reply(Free &message) {
  const Origin *origin = places.keep(std::move(message.origin));
  Record *record = recordAt(message.address);
  const auto refuse = [&](const std::string &what) {
    reportMisuse(FindingKind::InvalidFree, fmt::format("{} is given {}", origin->function, what),
                 origin->stack, record);
    return Status::InvalidValue;
  };
  if (!record)
    return refuse(fmt::format("{:#x}, which CUDA did not allocate", message.address));
  if (!record->isLive())
    return refuse(record->describe() + " that were freed before");
  if (message.address != record->block.address)
    return refuse(fmt::format("byte {} of {}, not their start",
                              static_cast<int64_t>(message.address - record->block.address),
                              record->describe()));
  if (record->kind != message.kind &&
      (record->kind != MemoryKind::Managed || message.kind != MemoryKind::Device))
    return refuse(fmt::format("{}, which are freed by {}", record->describe(),
                              wordsFor(record->kind).freedBy));
  if (message.withContext)
    reportLeak(*record);
  if (message.moment && checks.races)
    reportConflicts(*record,
                    {.stamp = message.moment->stamp,
                     .stream = message.moment->stream,
                     .origin = origin,
                     .bytes = {.written = launch::RangeSet::whole(record->block.size)}},
                    message.moment->after);
  release(*record, origin);
  return Status::Success;
}

Done Process::reply(Share &message) {
  if (Record *record = recordAt(message.address))
    allocationOf(*record).isAlwaysSet = record->isShared = true;
  return {};
}

Done Process::reply(HostFault &message) {
  const Record *record = recordAt(message.address);
  if (!record)
    return {};
  const uint64_t offset = message.address - record->block.address;
  const char *verb = message.isWrite ? "writes" : "reads";
  if (!record->isInHostView()) {
    reportMisuse(FindingKind::NullAccess,
                 fmt::format("the host follows a pointer into {}, which only the device can reach",
                             record->describe()),
                 message.stack, record);
  } else if (!record->isLive()) {
    reportMisuse(FindingKind::UseAfterFree,
                 fmt::format("the host {} byte {} of {}, which were freed", verb, offset,
                             record->describe()),
                 message.stack, record);
  } else if (offset >= record->block.size) {
    reportMisuse(message.isWrite ? FindingKind::OutOfBoundsWrite : FindingKind::OutOfBoundsRead,
                 fmt::format("the host {} byte {} of {}", verb, offset, record->describe()),
                 message.stack, record);
  } else {
    Use use{.origin = places.keep({{}, std::move(message.stack)})};
    (message.isWrite ? use.bytes.written : use.bytes.read).add({offset, offset + 1});
    reportConflicts(*record, use, message.known);
  }
  return {};
}

} // namespace kloupe::cuda
