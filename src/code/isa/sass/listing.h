// The text that `nvdisasm -c` prints, cut into its pieces.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kloupe::isa::sass {

struct ListedInstruction {
  uint64_t address = 0;
  std::string_view guard;
  std::string_view mnemonic;
  std::string_view operands;
  std::string_view remark;    ///< What stands in (*"..."*), such as the targets of a branch.
  uint16_t liveRegisters = 0; ///< From the table that "-lrm count" puts beside the code.
};

struct ListedSection {
  std::vector<ListedInstruction> instructions; ///< By address.
  std::unordered_map<std::string_view, uint64_t> labels;
};

/// By section name. The result points into `text`.
std::unordered_map<std::string_view, ListedSection> parseListing(std::string_view text);

} // namespace kloupe::isa::sass
