// Where the layer starts, whichever way it was loaded.
#pragma once

#include "layer/driver.h"

namespace kloupe::layer {

/// Puts the layer on top of `below`, and returns what the application is to call. A process has one
/// layer, so a second call returns `below` itself.
const cl_icd_dispatch &startLayer(const cl_icd_dispatch &below);

} // namespace kloupe::layer
