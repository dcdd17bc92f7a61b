// A function's spills, by the source line that they serve.
#pragma once

#include "analysis/function_analysis.h"
#include "render/json.h"

namespace kloupe::render {

/// "spills" with the totals, then the few lines that matter most. Empty if the function uses no
/// private memory and spills nothing.
model::Properties describeSpills(const analysis::FunctionAnalysis &function);

/// The field "spills", with every line, if describeSpills() has something to say.
void writeSpillsField(Json &json, const analysis::FunctionAnalysis &function);

} // namespace kloupe::render
