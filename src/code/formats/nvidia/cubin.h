// What the cubin reader leaves for the SASS decoder.
#pragma once

#include "model/module.h"

#include <map>

namespace kloupe::formats::nvidia {

/// Every code section starts at address 0, so an address means nothing without its section.
struct CubinFunction {
  std::string_view section;
  uint32_t symbol = 0; ///< Its index, by which nvdisasm selects.
  /// The targets of each indirect branch, by its address.
  std::map<uint64_t, std::vector<uint64_t>> branchTargets;
};

struct CubinDetail final : model::ModuleDetail {
  unsigned sm = 0;
  std::map<uint64_t, CubinFunction> functions; ///< By the origin of Function::code.
};

} // namespace kloupe::formats::nvidia
