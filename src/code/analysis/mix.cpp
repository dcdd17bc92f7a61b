#include "analysis/mix.h"

#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::analysis {

using model::Access;
using model::Space;
using model::Unit;

std::string_view nameOf(Unit unit) {
  constexpr std::array names{"other",   "scalar",  "vector", "transcendental", "matrix", "memory",
                             "control", "barrier", "wait"};
  static_assert(names.size() == static_cast<size_t>(Unit::Wait) + 1);
  return names.at(static_cast<size_t>(unit));
}

std::string_view nameOf(Space space) {
  constexpr std::array names{"other", "global", "local", "constant", "private", "generic", "image"};
  static_assert(names.size() == static_cast<size_t>(Space::Image) + 1);
  return names.at(static_cast<size_t>(space));
}

std::string_view nameOf(Access access) {
  constexpr std::array names{"none", "load", "store", "atomic"};
  static_assert(names.size() == static_cast<size_t>(Access::Atomic) + 1);
  return names.at(static_cast<size_t>(access));
}

void Mix::add(Code code) {
  auto keyOf = [](const auto &item) { return std::pair(item.space, item.access); };
  for (const model::Instruction &instruction : code) {
    ++instructions;
    ++units.at(static_cast<size_t>(instruction.unit));
    if (instruction.access == Access::None)
      continue;
    auto use = std::ranges::lower_bound(memory, keyOf(instruction), {}, keyOf);
    if (use == memory.end() || keyOf(*use) != keyOf(instruction))
      use = memory.insert(use, {instruction.space, instruction.access});
    ++use->count;
  }
}

std::string Mix::describeUnits() const {
  std::vector<std::string> pieces;
  for (Unit unit : allUnits)
    if (of(unit) > 0)
      pieces.push_back(fmt::format("{} {}", of(unit), nameOf(unit)));
  return join(pieces, ", ");
}

std::string Mix::describeMemory(bool nvidiaTerms) const {
  std::vector<std::string> pieces;
  for (const MemoryUse &use : memory) {
    std::string_view space = nameOf(use.space);
    if (nvidiaTerms && use.space == Space::Local)
      space = "shared";
    if (nvidiaTerms && use.space == Space::Private)
      space = "local";
    pieces.push_back(counted(use.count, fmt::format("{} {}", space, nameOf(use.access))));
  }
  return join(pieces, ", ");
}

} // namespace kloupe::analysis
