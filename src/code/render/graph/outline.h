// Control flow and calls as text for a terminal.
#pragma once

#include "analysis/call_graph.h"
#include "analysis/function_analysis.h"
#include "support/files.h"

namespace kloupe::render {

class SourceTexts;

/// The statistics, then one line for each block, indented by the loops that hold it.
void writeOutline(Output &output, const analysis::FunctionAnalysis &function,
                  const SourceTexts &sources);

/// A tree from each function that nothing calls. A function's callees are listed once.
void writeCallTree(Output &output, const analysis::CallGraph &calls);
/// "blur.co: hsa for gfx900, 2 functions".
void writeModuleHeading(Output &output, const model::Module &module);

} // namespace kloupe::render
