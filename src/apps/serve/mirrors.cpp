#include "serve/mirrors.h"

#include "protocol/validate.h"

#include <algorithm>

namespace kloupe::serve {

Mirrors::Loan::Loan(Mirrors &owner, protocol::Run &message) : run(message) {
  std::vector<launch::Memory> &memory = run.launch.memory;
  for (const uint64_t id : run.droppedMirrors)
    owner.mirrors.erase(id);
  protocol::requireSound(run.notes.size() == memory.size(), "memory");
  for (size_t index = 0; index < memory.size(); ++index) {
    const protocol::MemoryNote &note = run.notes[index];
    before.push_back({.written = memory[index].written});
    if (note.mirror == 0) {
      before.back().bytes = memory[index].bytes;
      lenders.push_back(nullptr);
      continue;
    }
    Mirror &mirror = owner.mirrors[note.mirror];
    if (!memory[index].bytes.empty()) {
      mirror.watch.reset();
      mirror.bytes = std::exchange(memory[index].bytes, {});
      mirror.watch = std::make_unique<WriteWatch>(mirror.bytes);
    }
    protocol::requireSound(mirror.watch && note.refresh.fits(mirror.bytes.size()) &&
                               std::ranges::find(lenders, &mirror) == lenders.end(),
                           "memory");
    note.refresh.applyTo(mirror.bytes);
    mirror.watch->forgetChanges();
    lenders.push_back(&mirror);
  }
  for (size_t index = 0; index < memory.size(); ++index)
    if (lenders[index])
      memory[index].bytes.swap(lenders[index]->bytes);
}

Mirrors::Loan::~Loan() {
  for (size_t index = 0; index < lenders.size(); ++index)
    if (lenders[index])
      run.launch.memory[index].bytes.swap(lenders[index]->bytes);
}

std::vector<protocol::MemoryResult> Mirrors::Loan::results(const RunOutcome &outcome) {
  std::vector<protocol::MemoryResult> results(lenders.size());
  for (size_t index = 0; index < lenders.size(); ++index) {
    const launch::Memory &memory = run.launch.memory.at(index);
    constexpr uint64_t widest = 16;
    const uint64_t granule =
        index < outcome.granules.size() ? std::min(outcome.granules[index], widest) : 1;
    const uint64_t unit = run.notes[index].exact ? granule : 0;
    launch::RangeSet changes;
    if (lenders[index])
      changes = lenders[index]->watch->takeChanges(unit);
    else
      protocol::addDifferences(changes, before[index].bytes, memory.bytes, 0, unit);
    if (index < outcome.stored.size())
      changes.add(outcome.stored[index], 0);
    results[index].changes = protocol::Patch::of(std::move(changes), memory.bytes);
    if (memory.written != before[index].written)
      results[index].written = memory.written;
  }
  return results;
}

} // namespace kloupe::serve
