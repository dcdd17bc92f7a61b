// Stream capture: work goes into a graph instead of being done.
#pragma once

#include "cuda/library/streams.h"

namespace kloupe::cuda {

void captureWork(Stream &stream, Work work);
/// Makes the stream follow an event that was recorded in a capture. False if neither is captured.
bool waitInCapture(Stream &stream, const Event &event);

// Each of these refuses, and spoils the capture, if its call is not allowed now.

/// A wait for the stream.
void forbidCapturedStream(const Stream &stream);
/// A wait for the event.
void forbidCapturedEvent(const Event &event);
/// Work in the legacy stream, which would wait for the blocking ones.
void forbidLegacyWhileCapturing(const Context &context);
/// A call such as cudaMalloc, which the graph would not repeat.
void forbidUnsafeCall();

} // namespace kloupe::cuda
