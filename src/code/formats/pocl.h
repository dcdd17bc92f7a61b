// PoCL's program binary: the files of its kernel cache, which hold bitcode and the device's code.
#pragma once

#include "formats/format.h"

namespace kloupe::formats {

extern const Format poclFormat;

} // namespace kloupe::formats
