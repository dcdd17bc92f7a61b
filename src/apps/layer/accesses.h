// Which bytes each command reads and writes, and two rules that follow: commands that share bytes
// need something to order them, and a kernel must keep off what the host has mapped.
//
// What a launch touches is known only once the engine has run it. So the pairs that nothing orders
// are found at the enqueue, and judged when both sides are known. All of this needs the StateLock.
#pragma once

#include "layer/link.h"
#include "layer/memory.h"

namespace kloupe::layer {

/// Offsets in a storage.
struct Touch {
  launch::RangeSet bytes;
  bool isExact = true; ///< Otherwise all that is known is that each range holds some of them.
};

struct Access {
  CommandPointer command;
  launch::Range window; ///< All that it can touch.
  std::string role;     ///< "argument 2".
  bool isMapping = false;
  bool isKnown = false;
  Touch reads;
  Touch writes;
  std::vector<std::shared_ptr<Access>> rivals; ///< Those that it has yet to be judged against.

  /// Whether its reads decide a finding.
  bool hasWritingRival() const;
  bool meetsMapping() const;
};

std::shared_ptr<Access> beginAccess(Storage &storage, const CommandPointer &command,
                                    launch::Range window, std::string role);
void settle(const std::shared_ptr<Access> &access, Touch reads, Touch writes, Breaches &breaches);

} // namespace kloupe::layer
