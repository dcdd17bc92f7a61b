// The layout of a program's types, and their differences from the host's, as text and as JSON.
#pragma once

#include "compile/layout/compare.h"
#include "render/json.h"

namespace kloupe::cli {

/// Each kernel's arguments, then each type with its byte map.
void writeLayout(Output &output, const compile::layout::Types &device);
void writeComparison(Output &output, const compile::layout::Comparison &comparison);

/// The fields "kernels", "types", "compared", "mismatches" and "warnings".
void writeLayoutJson(render::Json &json, const compile::layout::Types &device,
                     const compile::layout::Comparison &comparison);

} // namespace kloupe::cli
