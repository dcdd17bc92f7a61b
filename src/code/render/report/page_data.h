// The JSON that the page's scripts read. page/types.d.ts describes it. Private to the report.
#pragma once

#include "model/size_tree.h"
#include "render/graph/graphviz.h"
#include "render/json.h"

namespace kloupe::render {

/// With nodes of the sizes at which the page draws them.
Geometry layOutForPage(const Picture &picture);

// Each writes one `Details`.
void writeFunctionDetails(Json &json, const analysis::FunctionAnalysis &function,
                          SourceTexts &sources);
void writeCallGraphDetails(Json &json, const analysis::CallGraph &calls, const Picture &picture,
                           const Geometry &geometry);
void writeSizeDetails(Json &json, const model::SizeNode &sizes);

} // namespace kloupe::render
