// Builds a module's line tables, for DWARF, cubins and PTX alike.
//
// In a file, a row names only its innermost inlined call. The model spells out the whole chain for
// each row, which may take far more memory, so chains stay linked until their size is known.
#pragma once

#include "model/module.h"

namespace kloupe::formats {

class LineBuilder {
public:
  /// An inlined call and those around it. 0 is none.
  using Chain = uint32_t;

  struct Row {
    uint64_t address = 0;
    model::SourcePosition position;
    Chain inlinedAt = 0;
  };

  explicit LineBuilder(model::Module &target) : module(target), rows(target.functions.size()) {}

  /// The chain of a call whose site was itself inlined through `outer`. `callee` is not copied.
  Chain nest(std::string_view callee, model::SourcePosition site, Chain outer);
  /// Adds a row to the module's function of that index. It replaces any at or after its address.
  void add(size_t function, const Row &row);
  /// Fills in the functions' tables, or fails if they would be too large.
  void finish() const;

private:
  struct Link {
    std::string_view callee;
    model::SourcePosition site;
    Chain outer = 0;
    uint64_t bytes = 0; ///< Of the whole chain, spelled out.
  };

  model::Module &module;
  std::vector<Link> links{1};
  std::vector<std::vector<Row>> rows;
};

} // namespace kloupe::formats
