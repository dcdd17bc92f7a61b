// The rules about a kernel's arguments that drivers do not check, or crash on.
#pragma once

#include "layer/kernels.h"
#include "layer/queue.h"

namespace kloupe::layer {

// Each reports to kloupe, so the StateLock must not be held.

/// Before the driver sees clSetKernelArg with this value, which may be a handle.
void checkNewArgument(KernelObject &kernel, cl_uint index, void *value);

/// Before any launch: its objects are alive, and its program was built for the queue's device.
/// False if the program was not.
bool checkObjects(const KernelObject &kernel, const QueueObject &queue, uint64_t launch);

/// Before a selected launch: its constant arguments fit, and no image is both read and written.
void checkUses(KernelObject &kernel, const QueueObject &queue, uint64_t launch);

} // namespace kloupe::layer
