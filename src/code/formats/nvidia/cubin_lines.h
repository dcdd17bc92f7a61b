// The line tables of a cubin.
#pragma once

#include "formats/elf.h"
#include "formats/line_builder.h"

#include <map>

namespace kloupe::formats::nvidia {

struct CubinLines {
  std::vector<model::SourceFile> files;
  std::map<uint32_t, std::map<uint64_t, LineBuilder::Row>> rowsBySection; ///< Then by address.
};

/// Positions in the source or, where the cubin has none, in the PTX that it embeds. The rows'
/// inlined calls are kept by `builder`.
CubinLines readCubinLines(const elf::File &file, const std::vector<elf::Symbol> &symbols,
                          LineBuilder &builder);

} // namespace kloupe::formats::nvidia
