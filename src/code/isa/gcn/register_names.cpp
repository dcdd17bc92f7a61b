#include "isa/gcn/register_names.h"

#include <fmt/core.h>

namespace kloupe::isa::gcn {
namespace {

using Row = std::array<Name, code::count>;

void set(Name &name, std::string_view text) { name.size = text.copy(name.text, sizeof name.text); }

void nameFile(Row &row, std::string_view prefix, unsigned firstCode, unsigned count,
              unsigned dwords) {
  for (unsigned first = 0; first + dwords <= count; ++first)
    set(row[firstCode + first], dwords == 1
                                    ? fmt::format("{}{}", prefix, first)
                                    : fmt::format("{}[{}:{}]", prefix, first, first + dwords - 1));
}

void namePair(Row &row, std::string_view name, unsigned firstCode, unsigned dwords) {
  if (dwords == 2)
    set(row[firstCode], name);
  if (dwords == 1) {
    set(row[firstCode], fmt::format("{}_lo", name));
    set(row[firstCode + 1], fmt::format("{}_hi", name));
  }
}

void nameConstants(Row &row) {
  for (unsigned value = 0; value <= 64; ++value)
    set(row[code::firstConstant + value], std::to_string(value));
  for (int value = 1; value <= 16; ++value)
    set(row[192 + value], std::to_string(-value));
  unsigned next = 240;
  for (const char *value : {"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"})
    set(row[next++], value);
  set(row[251], "src_vccz");
  set(row[252], "src_execz");
  set(row[253], "src_scc");
}

} // namespace

RegisterNames::RegisterNames(unsigned generation) : names(17) {
  for (unsigned dwords : {1, 2, 3, 4, 5, 8, 16}) {
    Row &row = names[dwords];
    nameFile(row, "s", 0, 104, dwords);
    nameFile(row, "ttmp", 112, 12, dwords);
    nameFile(row, "v", code::firstVgpr, 256, dwords);
    if (generation == 7)
      namePair(row, "flat_scratch", 104, dwords);
    namePair(row, "vcc", code::vcc, dwords);
    namePair(row, "tba", 108, dwords);
    namePair(row, "tma", 110, dwords);
    namePair(row, "exec", 126, dwords);
    nameConstants(row);
  }
  set(names[1][124], "m0");
  set(names[1][254], "src_lds_direct");
}

} // namespace kloupe::isa::gcn
