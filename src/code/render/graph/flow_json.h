// The fields that `cfg --json` adds to the shared shape.
#pragma once

#include "analysis/call_graph.h"
#include "analysis/function_analysis.h"
#include "render/json.h"

namespace kloupe::render {

/// A function's `blocks`, `loops`, `calls` and `statistics`.
void writeFlowFields(Json &json, const analysis::FunctionAnalysis &function);

/// A module's `call_graph`.
void writeCallGraphField(Json &json, const analysis::CallGraph &calls);

} // namespace kloupe::render
