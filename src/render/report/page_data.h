// The JSON that the page's scripts read. page/types.d.ts describes it. Private to the report.
#pragma once

#include "model/size_tree.h"
#include "render/graph/picture.h"
#include "support/text.h"

#include <llvm/Support/JSON.h>

namespace kloupe::render {

using PageJson = llvm::json::OStream;

/// The text of the one value that `write` makes.
std::string pageJson(llvm::function_ref<void(PageJson &)> write);
inline void writeText(PageJson &json, llvm::StringRef name, std::string_view text) {
  json.attribute(name, validUtf8(text));
}

std::string functionDetails(const analysis::FunctionAnalysis &function, SourceTexts &sources);
std::string callGraphDetails(const analysis::CallGraph &calls, const model::Module &module);
std::string sizeDetails(const model::SizeNode &sizes);

} // namespace kloupe::render
