// The layout of a program's types, and their differences from the host's, as text and as JSON.
#pragma once

#include "compile/layout/compare.h"
#include "render/json.h"

namespace kloupe::compile {

/// Each kernel's arguments, then each type with its byte map.
void writeLayout(Output &output, const layout::Types &device);
void writeComparison(Output &output, const layout::Comparison &comparison);

/// The fields "kernels", "types", "compared", "mismatches" and "warnings".
void writeLayoutJson(render::Json &json, const layout::Types &device,
                     const layout::Comparison &comparison);

} // namespace kloupe::compile
