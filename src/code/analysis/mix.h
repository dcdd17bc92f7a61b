// The instruction mix: how many instructions go to each unit, and what memory they touch.
#pragma once

#include "analysis/flow_graph.h"

#include <array>
#include <string>
#include <string_view>

namespace kloupe::analysis {

/// Every unit, in the order in which they are shown.
constexpr std::array allUnits{
    model::Unit::Vector,  model::Unit::Transcendental, model::Unit::Matrix,
    model::Unit::Scalar,  model::Unit::Memory,         model::Unit::Wait,
    model::Unit::Barrier, model::Unit::Control,        model::Unit::Other};

std::string_view nameOf(model::Unit unit);
std::string_view nameOf(model::Space space);
std::string_view nameOf(model::Access access);

struct MemoryUse {
  model::Space space = model::Space::None;
  model::Access access = model::Access::None;
  uint32_t count = 0;
};

struct Mix {
  Mix() = default;
  explicit Mix(Code code) { add(code); }
  void add(Code code);

  uint32_t of(model::Unit unit) const { return units[static_cast<size_t>(unit)]; }
  /// "12 vector, 3 scalar".
  std::string describeUnits() const;
  /// "2 global loads, 1 local store". NVIDIA says shared for local, and local for private.
  std::string describeMemory(bool nvidiaTerms) const;

  uint32_t instructions = 0;
  std::array<uint32_t, allUnits.size()> units{};
  std::vector<MemoryUse> memory; ///< By space, then access.
};

} // namespace kloupe::analysis
