// The containers of host code, as rows for the table of formats. GPU code is often ELF too, so
// these rows go after those of the GPU formats.
#pragma once

#include "formats/format.h"

namespace kloupe::formats::host {

extern const Format elfFormat;
extern const Format peFormat;
extern const Format coffFormat;
extern const Format machOFormat;
extern const Format universalFormat;
extern const Format archiveFormat;
extern const Format scriptFormat;
extern const Format importFormat;
extern const Format pdbFormat;

} // namespace kloupe::formats::host
