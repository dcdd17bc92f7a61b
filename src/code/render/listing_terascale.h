// The listing of a TeraScale kernel, laid out as AMD's tools do: clauses, bundles and slots.
#pragma once

#include "model/module.h"
#include "render/listing_lines.h"
#include "support/diagnostics.h"

namespace kloupe::render {

void writeTeraScaleCode(LineWriter &lines, const model::Module &module,
                        const model::Function &function, const Diagnostics &diagnostics);

} // namespace kloupe::render
