// The text of instructions that have been decoded before, by their words. Compilers repeat
// themselves, and a look-up costs a twentieth of LLVM's decoder and printer.
#pragma once

#include "isa/gcn/reader.h"

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <string_view>
#include <vector>

namespace kloupe::isa::gcn {

/// Holds at most about 25 MB, and starts afresh when that is full.
class TextCache {
public:
  struct Entry {
    unsigned opcode = 0;
    unsigned size = 0;
    std::string_view operands; ///< Valid until the next insert().
  };

  std::optional<Entry> find(Code code) const;
  void insert(Code code, const Entry &entry);

private:
  /// A trie with one level for each word: (node, word) gives the next node or a place in `records`.
  llvm::DenseMap<uint64_t, uint32_t> edges;
  uint32_t nodeCount = 1;
  std::vector<char> records;
};

} // namespace kloupe::isa::gcn
