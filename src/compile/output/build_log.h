// A compiler's log, as text and as JSON.
#pragma once

#include "compile/build.h"
#include "render/json.h"

namespace kloupe::compile {

/// Names the targets of each diagnostic that not all of `targetCount` share.
std::string logText(std::span<const SharedDiagnostic> diagnostics, size_t targetCount);

/// Colours the lines that carry a severity, and the carets.
std::string colouredLog(std::string_view text);

/// The field "diagnostics".
void writeLogJson(render::Json &json, std::span<const SharedDiagnostic> diagnostics);

} // namespace kloupe::compile
