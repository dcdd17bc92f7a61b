// Races between streams, and between a stream and the host.
#include "cuda/machine/process.h"

#include <unistd.h>

namespace kloupe::cuda {
namespace {

bool isHost(const Use &use) { return use.origin->function.empty(); }

/// "kernel scale in stream 2".
std::string nameOf(const Use &use) {
  if (isHost(use))
    return "the host";
  return fmt::format("{} in {}",
                     use.kernel.empty() ? use.origin->function : "kernel " + shortName(use.kernel),
                     use.stream == 0 ? "the default stream" : fmt::format("stream {}", use.stream));
}

const char *verbOf(const Use &use, bool writes) {
  if (use.origin->function.ends_with("FreeAsync"))
    return "frees";
  if (use.origin->function.find("lloc") != std::string::npos)
    return "allocates";
  return writes ? "writes" : "reads";
}

} // namespace

void Process::reportConflicts(const Record &record, const Use &use, const Clock &known) {
  for (const Conflict &conflict : record.history.conflicts(use, known)) {
    // The finding stands at the host if that takes part, and otherwise at a write.
    const bool laterLeads = isHost(use) || conflict.laterWrites;
    const Use &lead = laterLeads ? use : *conflict.earlier;
    const Use &other = laterLeads ? *conflict.earlier : use;
    const bool leadWrites = laterLeads ? conflict.laterWrites : conflict.earlierWrites;
    const bool otherWrites = laterLeads ? conflict.earlierWrites : conflict.laterWrites;
    const auto stackOf = [&](const Use &it, bool writes) {
      const findings::CallStack &inKernel = writes ? it.bytes.writer : it.bytes.reader;
      return inKernel.empty() ? places.frames(it.origin->stack) : inKernel;
    };

    findings::Finding finding =
        places.finding(findings::FindingKind::DataRace,
                       fmt::format("{} {} byte {} of {}, and nothing orders that with {}",
                                   nameOf(lead), verbOf(lead, leadWrites), conflict.range.begin,
                                   record.describe(), nameOf(other)),
                       lead.origin->stack);
    finding.stack = stackOf(lead, leadWrites);
    finding.kernel = lead.kernel;
    finding.related = {fmt::format("{} {} it here", nameOf(other), verbOf(other, otherWrites)),
                       stackOf(other, otherWrites)};
    if (isHost(use))
      finding.hints.emplace_back("wait for the stream first, with cudaStreamSynchronize");
    else if (lead.stream == other.stream)
      finding.hints.emplace_back("the graph has no path from one of the nodes to the other");
    else
      finding.hints.emplace_back("order the streams with cudaEventRecord and cudaStreamWaitEvent");
    addHistory(finding, record);
    if (other.launch != 0)
      finding.hints.push_back(fmt::format("the other is launch {}, made {}", other.launch,
                                          places.byWhom(*other.origin)));
    finding.launch = lead.launch;
    if (lead.launch != 0)
      finding.hints.push_back("this launch was made " + places.byWhom(*lead.origin));
    machine.report(std::move(finding));
  }
}

void Process::noteUse(Record &record, Use use, const Clock &known, std::vector<Touched> &guarded) {
  reportConflicts(record, use, known);
  const uint64_t pageSize = ::getpagesize();
  const auto guard = [&](const launch::RangeSet &ranges, bool written) {
    for (launch::Range range : ranges.ranges()) {
      // Nothing else lies on the last page.
      if (range.end == record.block.size)
        range.end = (range.end + pageSize - 1) / pageSize * pageSize;
      if (range.end - range.begin >= pageSize)
        guarded.push_back({record.block.address + range.begin, range.end - range.begin, written});
    }
  };
  if (record.isInHostView()) {
    guard(use.bytes.read, false);
    guard(use.bytes.written, true);
    guard(use.bytes.updated, true);
  }
  if (!record.history.add(std::move(use), known.floor) && !known.latest.empty() &&
      known.latest.back().timeline != 0)
    machine.warnOnce("a stream has gone on very long without a wait, so races with its oldest work "
                     "may be missed");
}

} // namespace kloupe::cuda
