// One launch that kloupe runs: its memory goes there, and what the kernel has changed comes back.
#pragma once

#include "layer/accesses.h"
#include "layer/mirror.h"
#include "layer/snapshot.h"

namespace kloupe::layer {

class HandOver {
public:
  /// At the enqueue. `request` has no memory yet. `asEnqueued` has the sizes for the driver.
  HandOver(std::shared_ptr<const Snapshot> arguments, std::shared_ptr<Build> program,
           CommandPointer place, protocol::Run request, launch::Launch asEnqueued);

  /// A Turn's work.
  std::optional<cl_int> run(bool mayPause);

private:
  protocol::Run &request() { return std::get<protocol::Run>(message); }
  void gatherInputs();
  cl_int finish(protocol::RunReply reply);
  void noteResults(const std::vector<protocol::MemoryResult> &results);
  cl_int handBack();
  cl_int runOnDriver() const;

  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<Build> build;
  CommandPointer command;
  protocol::Message message;
  launch::Launch driverShape;
  std::vector<std::shared_ptr<Access>> accesses; ///< One for each region, as are the mirrors.
  std::vector<MirrorUse> mirrors;
  std::optional<Question> question;
};

} // namespace kloupe::layer
