// Writes every part of a file, and the machine code of each GPU function, to a folder.
#pragma once

#include "formats/format.h"
#include "render/json.h"

namespace kloupe::inspect {

struct ExtractedFile {
  std::string path;
  std::string part;
  std::string format;
  uint64_t size = 0;
};

/// With `options.wantsFunction`, only the code of those functions is written, host code's too.
std::vector<ExtractedFile> extract(const model::Part &root, const formats::ReadOptions &options,
                                   const std::string &folder);

void writeExtractedJson(Output &output, std::string_view format,
                        std::span<const ExtractedFile> files);

} // namespace kloupe::inspect
