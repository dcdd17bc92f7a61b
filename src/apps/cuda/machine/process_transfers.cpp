// Judges copies and fills, and follows unset bytes through them.
#include "cuda/machine/process.h"

#include "support/text.h"

namespace kloupe::cuda {
namespace {

using findings::FindingKind;
using launch::Range;

/// From the first byte to just after the last. It saturates.
uint64_t spanOf(const End &end, const Extent &extent) {
  using Wide = unsigned __int128;
  const Wide slices = std::min<Wide>(Wide{extent.depth - 1} * end.slicePitch, UINT64_MAX);
  const Wide rows = std::min<Wide>(Wide{extent.height - 1} * end.pitch, UINT64_MAX);
  return std::min<Wide>(slices + rows + extent.width, UINT64_MAX);
}

/// Calls `visit` with a function that gives the row's bytes at one end, within a block.
template <typename Visit> void forEachRow(const Extent &extent, Visit visit) {
  for (uint64_t z = 0; z < extent.depth; ++z)
    for (uint64_t y = 0; y < extent.height; ++y)
      visit([&](const End &end, const Block &block) {
        const uint64_t start = end.address - block.address + z * end.slicePitch + y * end.pitch;
        return Range{start, start + extent.width};
      });
}

launch::RangeSet bytesOf(const End &end, const Extent &extent, const Block &block) {
  launch::RangeSet all;
  forEachRow(extent, [&](auto row) { all.add(row(end, block)); });
  return all;
}

} // namespace

bool Process::checkEnd(const Transfer &transfer, const End &end, bool isWrite, Record *&record) {
  record = recordAt(end.address);
  const std::string &function = transfer.origin.function;
  const char *side = isWrite ? "destination" : "source";
  const auto refuse = [&](FindingKind kind, std::string message) {
    reportMisuse(kind, std::move(message), transfer.origin.stack, record);
    return false;
  };
  if (end.address == 0)
    return refuse(FindingKind::NullAccess, fmt::format("the {} of {} is null", side, function));
  if (!record && end.address >> 47 != 0)
    return refuse(FindingKind::NullAccess,
                  fmt::format("the {} of {} is {:#x}, where nothing is allocated", side, function,
                              end.address));
  if (!record)
    return end.claim != Claim::Device ||
           refuse(FindingKind::WrongDirection,
                  fmt::format("the {} of {} should be on the device, but is the host's own memory",
                              side, function));

  const uint64_t offset = end.address - record->block.address;
  const uint64_t span = spanOf(end, transfer.extent);
  const char *verb = isWrite ? "writes" : "reads";
  if (!record->isLive())
    return refuse(FindingKind::UseAfterFree,
                  fmt::format("{} {} {}, which were freed", function, verb, record->describe()));
  if (offset > record->block.size || span > record->block.size - offset)
    return refuse(isWrite ? FindingKind::OutOfBoundsWrite : FindingKind::OutOfBoundsRead,
                  fmt::format("{} {} {} from byte {} of {}", function, verb, counted(span, "byte"),
                              static_cast<int64_t>(offset), record->describe()));
  // NVIDIA's driver goes by the address, so this one works, though the manual leaves it undefined.
  if (end.claim == Claim::Host && !record->isInHostView() && record->kind != MemoryKind::Registered)
    refuse(FindingKind::WrongDirection, fmt::format("the {} of {} should be on the host, but is {}",
                                                    side, function, record->describe()));
  return true;
}

void Process::followUnsetBytes(const Transfer &transfer, const Record &to, const Record *from) {
  engine::Allocation &target = allocationOf(to);
  engine::Allocation *source = from ? &allocationOf(*from) : nullptr;
  if (target.isAlwaysSet)
    return;
  if (transfer.unsets)
    return target.summarize({});
  if (!source || source->isAlwaysSet || source->isKnownToBeSet())
    return forEachRow(transfer.extent,
                      [&](auto row) { target.markSet(row(transfer.to, to.block)); });
  uint8_t *targetBits = target.unsetPlane();
  const uint8_t *sourceBits = source->unsetPlane();
  forEachRow(transfer.extent, [&](auto row) {
    std::memmove(targetBits + row(transfer.to, to.block).begin,
                 sourceBits + row(*transfer.from, from->block).begin, transfer.extent.width);
  });
}

/// No finding, since the host need not use what it fetches.
void Process::warnIfNothingIsSet(const Transfer &transfer, const Record &from) {
  const engine::Allocation &source = allocationOf(from);
  const uint64_t start = transfer.from->address - from.block.address;
  const uint64_t end = start + spanOf(*transfer.from, transfer.extent);
  // The first bytes mostly settle it.
  if (source.isAlwaysSet || !source.setRanges({start, std::min(end, start + 256)}).empty() ||
      !source.setRanges({start, end}).empty())
    return;
  machine.warnOnce(fmt::format("{} fetches {} of which none was ever set\n    from {}",
                               transfer.origin.function, counted(end - start, "byte"),
                               places.lines(transfer.origin.stack).front()));
}

TransferReply Process::reply(Transfer &message) {
  Record *to = nullptr;
  Record *from = nullptr;
  if (!checkEnd(message, message.to, true, to) ||
      (message.from && !checkEnd(message, *message.from, false, from)))
    return {Status::InvalidValue};

  if (checks.uninitialized && from && (!to || allocationOf(*to).isAlwaysSet))
    warnIfNothingIsSet(message, *from);
  if (to)
    followUnsetBytes(message, *to, checks.uninitialized ? from : nullptr);

  TransferReply result;
  const auto note = [&](Record *record, const End &end, bool isWrite) -> std::optional<uint64_t> {
    if (!record)
      return std::nullopt;
    if (checks.races) {
      Use use{message.moment.stamp, message.moment.stream, places.keep(message.origin)};
      (isWrite ? use.bytes.written : use.bytes.read) = bytesOf(end, message.extent, record->block);
      // What a copy reads it may also write.
      Clock known = message.moment.after;
      known.add(message.moment.stamp);
      noteUse(*record, std::move(use), known, result.guarded);
    }
    if (record->kind == MemoryKind::Registered)
      return std::nullopt;
    return record->block.offset + (end.address - record->block.address);
  };
  result.from = from ? note(from, *message.from, false) : std::nullopt;
  result.to = note(to, message.to, true);
  return result;
}

} // namespace kloupe::cuda
