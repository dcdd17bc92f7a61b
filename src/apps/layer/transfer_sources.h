// Host memory that a non-blocking write has yet to read.
//
// It is hashed at the call, and again when the host learns that the write is complete. Whether the
// driver has in fact read it by then is luck, so a difference is a bug either way.
#pragma once

#include "layer/link.h"
#include "layer/order.h"
#include "layer/ranges.h"

namespace kloupe::layer {

// Each of these needs the StateLock. Ranges are of addresses.

void watchTransferSource(const CommandPointer &command, launch::RangeSet addresses);
/// A command is about to be enqueued that may itself write to this host memory.
void expectHostWrite(const CommandPointer &command, launch::Range addresses, Breaches &breaches);
void checkFinishedTransfers(Breaches &breaches);
void forgetTransferSources();

} // namespace kloupe::layer
