#include "layer/hand_over.h"

#include "layer/transfers.h"
#include "protocol/validate.h"

#include <cstdio>

namespace kloupe::layer {
namespace {

/// Following a launch's reads costs time for each byte of its memory. Up to this much, it is done
/// for a kernel's first launches whenever a later command could race with them.
constexpr uint64_t cheapToFollow = uint64_t{1} << 20;
constexpr uint64_t firstLaunches = 16;

uint64_t sizeOf(const Snapshot::Region &region) { return region.range.end - region.range.begin; }

} // namespace

HandOver::HandOver(std::shared_ptr<const Snapshot> arguments, std::shared_ptr<Build> program,
                   CommandPointer place, protocol::Run run, launch::Launch asEnqueued)
    : snapshot(std::move(arguments)), build(std::move(program)), command(std::move(place)),
      message(std::move(run)), driverShape(std::move(asEnqueued)) {
  const StateLock lock;
  uint64_t total = 0;
  bool &wantsReads = request().details.wantsReads;
  for (const Snapshot::Region &region : snapshot->regions()) {
    Storage &storage = region.storage();
    accesses.push_back(beginAccess(storage, command, region.range, region.role));
    wantsReads |= storage.isContended || accesses.back()->hasWritingRival() ||
                  accesses.back()->meetsMapping();
    request().notes.push_back(
        {.exact = storage.changesUnseen || !storage.mappings.empty() || queuesMayRace()});
    total += sizeOf(region);
  }
  wantsReads |= wishes().order && queuesMayRace() && total <= cheapToFollow &&
                ++build->handedOver[command->kernel] <= firstLaunches;
}

void HandOver::gatherInputs() {
  protocol::Run &run = request();
  run.launch.memory = snapshot->outline();
  Transfers transfers(snapshot->place());
  for (size_t index = 0; index < run.notes.size(); ++index) {
    const Snapshot::Region &region = snapshot->regions()[index];
    MemoryObject &object = *region.objects.front();
    const MirrorUse &mirror = region.objects.size() == 1 ? mirrors.emplace_back(object, *command)
                                                         : mirrors.emplace_back();
    run.notes[index].mirror = mirror.number();
    if (!mirror.get()) {
      region.read(transfers, run.launch.memory[index].bytes);
      continue;
    }
    protocol::Patch stale = mirror.readStale(object, transfers);
    if (stale.ranges.covers({0, object.size()}))
      run.launch.memory[index].bytes = std::move(stale.bytes);
    else
      run.notes[index].refresh = std::move(stale);
  }
  transfers.finish();
  run.droppedMirrors = takeDroppedMirrors();
}

std::optional<cl_int> HandOver::run(bool mayPause) {
  if (!question) {
    try {
      gatherInputs();
    } catch (const std::exception &error) {
      ask(protocol::Skipped{{build->key, command->kernel, command->launch}, error.what()});
      return handBack();
    }
    question.emplace(message);
    request().launch.memory.clear();
  }
  while (mayPause && !question->isAnswered())
    if (const protocol::SharedPage *page = sharedPage();
        page && page->longLaunch == command->launch)
      return std::nullopt;
  return finish(question->take<protocol::RunReply>().value_or(protocol::RunReply{}));
}

cl_int HandOver::finish(protocol::RunReply reply) {
  if (reply.verdict == protocol::Verdict::HandedBack)
    return handBack();
  std::vector<uint64_t> sizes;
  for (const Snapshot::Region &region : snapshot->regions())
    sizes.push_back(sizeOf(region));
  protocol::validateResults(sizes, reply.memory);
  noteResults(reply.memory);

  if (reply.verdict == protocol::Verdict::Compare) {
    const cl_int code = runOnDriver();
    ask(protocol::RecordOutputs{
        command->launch, code == CL_SUCCESS ? std::optional(snapshot->read()) : std::nullopt});
    return code;
  }
  Transfers transfers(snapshot->place());
  for (size_t index = 0; index < sizes.size(); ++index)
    snapshot->regions()[index].write(transfers, reply.memory[index].changes);
  transfers.finish();
  for (size_t index = 0; index < sizes.size(); ++index) {
    const Snapshot::Region &region = snapshot->regions()[index];
    noteWrite(region.storage(), nullptr, accesses[index]->writes.bytes, mirrors[index].get());
    mirrors[index].keep(reply.memory[index].changes.ranges);
  }
  if (!reply.printed.empty()) {
    std::fwrite(reply.printed.data(), 1, reply.printed.size(), stdout);
    std::fflush(stdout);
  }
  return CL_COMPLETE;
}

void HandOver::noteResults(const std::vector<protocol::MemoryResult> &results) {
  Breaches breaches;
  {
    const StateLock lock;
    for (size_t index = 0; index < results.size(); ++index) {
      const Snapshot::Region &region = snapshot->regions()[index];
      const protocol::MemoryResult &result = results[index];
      const uint64_t start = region.range.begin;
      if (!result.written.empty())
        region.storage().written.add(result.written, start);
      Touch reads =
          result.read ? Touch{shifted(*result.read, start)} : Touch{setOf(region.range), false};
      settle(accesses[index], std::move(reads),
             {shifted(result.changes.ranges, start), request().notes[index].exact}, breaches);
    }
  }
  report(std::move(breaches));
}

cl_int HandOver::handBack() {
  {
    const StateLock lock;
    build->choices.erase(command->kernel);
    Breaches none;
    for (const auto &access : accesses)
      settle(access, {}, {}, none);
  }
  const cl_int code = runOnDriver();
  snapshot->kernel().markOutputsWritten(nullptr);
  return code;
}

cl_int HandOver::runOnDriver() const {
  const OwnedKernel kernel = snapshot->kernel().instantiate();
  const launch::Launch &sizes = driverShape;
  OwnedEvent event;
  const cl_int code = driver.clEnqueueNDRangeKernel(
      snapshot->place().sideQueue(), kernel.get(), sizes.dimensions, sizes.offset.data(),
      sizes.global.data(), sizes.local ? sizes.local->data() : nullptr, 0, nullptr, event.out());
  return code == CL_SUCCESS ? driver.clWaitForEvents(1, event.out()) : code;
}

} // namespace kloupe::layer
