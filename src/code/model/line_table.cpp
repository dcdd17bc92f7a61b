#include "model/line_table.h"

#include <algorithm>

namespace kloupe::model {

const LineRow *LineTable::find(uint64_t address) const {
  auto after = std::ranges::upper_bound(rows, address, {}, &LineRow::address);
  if (after == rows.begin() || std::prev(after)->position.line == 0)
    return nullptr;
  return &*std::prev(after);
}

} // namespace kloupe::model
