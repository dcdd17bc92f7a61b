// The targets of an x86 switch, read from its table. Private.
//
// Compilers jump either through a table of addresses, or add a table's 32-bit entry to the
// table's own address. A comparison just before gives the number of entries.
#pragma once

#include "isa/host/machine.h"

#include <map>

namespace kloupe::isa::host {

class JumpTables {
public:
  JumpTables(const formats::host::Image &file, formats::host::Extent code)
      : image(file), function(code) {}

  /// Takes the function's instructions in order, after their references are resolved.
  void see(const Step &step);
  /// For the indirect jump that was seen last. Empty if it is no switch that we know.
  std::vector<uint64_t> targets() const;

private:
  struct Table {
    formats::host::Place place;
    bool relative = false;
    uint64_t seenAt = 0;
  };

  std::optional<formats::host::Place> entry(uint64_t index) const;

  const formats::host::Image &image;
  formats::host::Extent function;
  uint64_t count = 0;                                 ///< Of instructions so far.
  std::map<unsigned, formats::host::Place> addresses; ///< What the last LEA put in each register.
  std::optional<Table> table;
  std::optional<int64_t> compared;
  std::optional<uint64_t> entries;
  uint64_t boundedAt = 0;
};

} // namespace kloupe::isa::host
