// The table of formats. The first probe that answers decides, so special cases come first.
#include "formats/format.h"

namespace kloupe::formats {

std::span<const Format> allFormats() {
  static const std::vector<Format> table{};
  return table;
}

} // namespace kloupe::formats
