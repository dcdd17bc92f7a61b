// AMD's containers, as rows of the format table.
#pragma once

#include "formats/format.h"

namespace kloupe::formats::amd {

extern const Format catalyst12Format;
extern const Format catalystCpuFormat;
extern const Format calFormat;
extern const Format catalyst20Format;
extern const Format galliumFormat;
extern const Format hsaFormat;
/// Code for Mesa, PAL or no runtime at all.
extern const Format amdgpuElfFormat;

} // namespace kloupe::formats::amd
