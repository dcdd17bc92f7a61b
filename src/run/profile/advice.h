// What a kernel wastes, why, and what usually cures it.
#pragma once

#include "profile/profile.h"

namespace kloupe::profile {

struct Advice {
  Where where;
  unsigned column = 0;
  std::string_view kind; ///< "uncoalesced", "bank-conflict", "contention" or "divergence".
  /// Sectors, passes, waiting lanes or divergent branches that need not be.
  uint64_t waste = 0;
  std::string summary;
  std::string cause;
  std::string cure;
  std::optional<uint64_t> address; ///< Of the instruction, in machine code that has no lines.
};

/// At most one of each kind for a line, or for an instruction that has none, and the most wasteful
/// first.
std::vector<Advice> adviseOn(const KernelProfile &kernel);

/// "1,048,576".
std::string grouped(uint64_t number);

} // namespace kloupe::profile
