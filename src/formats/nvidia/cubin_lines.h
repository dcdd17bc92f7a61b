// The line tables of a cubin.
#pragma once

#include "formats/elf.h"
#include "model/line_table.h"

#include <map>

namespace kloupe::formats::nvidia {

struct CubinLines {
  std::vector<model::SourceFile> files;
  std::map<uint32_t, std::map<uint64_t, model::LineRow>> rowsBySection; ///< Then by address.
};

/// Positions in the source or, where the cubin has none, in the PTX that it embeds.
CubinLines readCubinLines(const elf::File &file, const std::vector<elf::Symbol> &symbols);

} // namespace kloupe::formats::nvidia
