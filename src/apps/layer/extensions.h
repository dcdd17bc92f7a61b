// An application calls an extension's functions directly, past any layer. All that the layer sees
// is which of them it asks for, and from then on it assumes that they are used.
#pragma once

#include "layer/driver.h"

namespace kloupe::layer {

/// There may be objects that the layer does not know.
bool extensionsMakeObjects();
/// There may be commands that the layer does not see, which write to memory or are waited for.
bool extensionsEnqueue();

void hookExtensions(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
