// NVIDIA's containers, as rows for the table of formats.
#pragma once

#include "formats/format.h"

namespace kloupe::formats::nvidia {

extern const Format ptxFormat;
extern const Format cubinFormat;
extern const Format fatbinFormat;
extern const Format ltoFormat;

} // namespace kloupe::formats::nvidia
