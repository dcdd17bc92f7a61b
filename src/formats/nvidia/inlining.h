// Building line tables in which each row lists its inlined calls, for PTX and cubins alike.
#pragma once

#include "model/line_table.h"
#include "support/error.h"

namespace kloupe::formats::nvidia {

/// A row names only its innermost call, but the model spells out the whole chain, so a small file
/// could ask for a great deal of memory.
class InliningBudget {
public:
  /// The chain of `call`, whose site was itself inlined through `outer`.
  std::vector<model::InlinedCall> nest(model::InlinedCall call,
                                       const std::vector<model::InlinedCall> &outer) {
    std::vector<model::InlinedCall> chain{std::move(call)};
    chain.insert(chain.end(), outer.begin(), outer.end());
    for (const model::InlinedCall &link : chain)
      spent += sizeof link + link.callee.size();
    if (spent > limit)
      fail("the records of inlined calls need more than {} MiB", limit >> 20);
    return chain;
  }

private:
  static constexpr uint64_t limit = uint64_t{512} << 20;
  uint64_t spent = 0;
};

} // namespace kloupe::formats::nvidia
