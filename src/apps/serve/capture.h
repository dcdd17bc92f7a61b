// The handler behind `capture`: it writes each selected launch to a folder of its own.
#pragma once

#include "launch/content_store.h"
#include "serve/filter.h"
#include "support/diagnostics.h"

namespace kloupe::serve {

/// Without symbols: "app+0x11f4" for native code, "main at app.py:12" for Python.
std::string describeFrame(const protocol::HostFrame &frame);

class Capture final : public Handler {
public:
  /// Fails at once if `destination` cannot be written.
  Capture(std::string destination, Filter &selection, Diagnostics messages);

  Choice choose(const Request &request) override;
  void recordInputs(launch::Launch &launch, const protocol::HostStack &stack) override;
  void recordOutputs(const launch::Launch &launch) override;
  void launchSkipped(const Request &request, const std::string &reason) override;

  uint64_t captured() const { return count; }
  uint64_t skipped() const { return skippedCount; }
  /// The folders of the launches that went to the driver and did not come back.
  const std::set<std::string> &unfinished() const { return withoutOutputs; }

private:
  std::string folderOf(const launch::Launch &launch) const;
  [[noreturn]] void giveUp(const launch::Launch &launch, const Error &cause) const;

  std::string folder;
  Filter &filter;
  Diagnostics diagnostics;
  launch::ContentStore store;
  uint64_t count = 0;
  uint64_t skippedCount = 0;
  std::set<std::string> withoutOutputs;
  std::set<std::string> warnings;
};

} // namespace kloupe::serve
