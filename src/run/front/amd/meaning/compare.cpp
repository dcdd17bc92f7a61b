// The vector unit's comparisons. v_cmpx, v_cmps and the scalar unit's float comparisons use these.
#include "front/amd/meaning/table.h"

namespace kloupe::amd {
namespace {

/// Compares 64 bits by their two words, which is how they lie in registers.
template <typename N> struct ByWords {
  N value;

  auto high() const {
    return static_cast<std::conditional_t<std::is_signed_v<N>, int32_t, uint32_t>>(value >> 32);
  }
  uint32_t low() const { return value; }
  bool operator==(ByWords other) const { return value == other.value; }
  bool operator<(ByWords other) const {
    return high() == other.high() ? low() < other.low() : high() < other.high();
  }
  bool operator>(ByWords other) const { return other < *this; }
  bool operator<=(ByWords other) const { return !(other < *this); }
  bool operator>=(ByWords other) const { return !(*this < other); }
};

template <typename N, uint8_t traits> void addOrdering(Table &table, std::string_view type) {
  table.suffix = type;
  table.vector("v_cmp_f_*", [](N, N) { return false; });
  table.vector("v_cmp_t_* v_cmp_tru_*", [](N, N) { return true; });
  table.vector<traits>("v_cmp_lt_*", [](N a, N b) { return a < b; });
  table.vector<traits>("v_cmp_eq_*", [](N a, N b) { return a == b; });
  table.vector<traits>("v_cmp_le_*", [](N a, N b) { return a <= b; });
  table.vector<traits>("v_cmp_gt_*", [](N a, N b) { return a > b; });
  table.vector<traits>("v_cmp_ge_*", [](N a, N b) { return a >= b; });
  table.vector<traits>("v_cmp_ne_* v_cmp_neq_*", [](N a, N b) { return a != b; });
  if constexpr (isFloat(typeOf<N>())) {
    table.vector<traits>("v_cmp_lg_*", [](N a, N b) { return a < b || a > b; });
    table.vector("v_cmp_nlg_*", [](N a, N b) { return !(a < b || a > b); });
    table.vector<traits>("v_cmp_o_*", [](N a, N b) { return a < b || a >= b; });
    table.vector<traits>("v_cmp_u_*", [](N a, N b) { return !(a < b || a >= b); });
    table.vector<traits>("v_cmp_nge_*", [](N a, N b) { return !(a >= b); });
    table.vector<traits>("v_cmp_ngt_*", [](N a, N b) { return !(a > b); });
    table.vector<traits>("v_cmp_nle_*", [](N a, N b) { return !(a <= b); });
    table.vector<traits>("v_cmp_nlt_*", [](N a, N b) { return !(a < b); });
  }
}

/// The classes are, from bit 0: signalling and quiet NaN, then from -infinity to infinity.
bool isInClass(uint64_t bits, unsigned width, unsigned fractionBits, uint32_t classes) {
  const uint64_t sign = uint64_t{1} << (width - 1), magnitude = bits & (sign - 1);
  const uint64_t smallestNormal = uint64_t{1} << fractionBits, infinity = sign - smallestNormal;
  if (magnitude > infinity)
    return classes >> (magnitude >> (fractionBits - 1) & 1) & 1;
  unsigned rank = (magnitude > 0) + (magnitude >= smallestNormal) + (magnitude == infinity);
  return classes >> (bits & sign ? 5 - rank : 6 + rank) & 1;
}

} // namespace

void addComparisons(Table &table) {
  addOrdering<int16_t, 0>(table, "i16");
  addOrdering<uint16_t, 0>(table, "u16");
  addOrdering<int32_t, trait::common>(table, "i32");
  addOrdering<uint32_t, trait::common>(table, "u32");
  addOrdering<ByWords<int64_t>, trait::common>(table, "i64");
  addOrdering<ByWords<uint64_t>, trait::common>(table, "u64");
  addOrdering<Half, 0>(table, "f16");
  addOrdering<float, trait::common>(table, "f32");
  addOrdering<double, 0>(table, "f64");
  table.vector("v_cmp_class_f16",
               [](uint16_t a, uint16_t classes) { return isInClass(a, 16, 10, classes); });
  table.vector("v_cmp_class_f32",
               [](uint32_t a, uint32_t classes) { return isInClass(a, 32, 23, classes); });
  table.vector("v_cmp_class_f64",
               [](uint64_t a, uint32_t classes) { return isInClass(a, 64, 52, classes); });
}

} // namespace kloupe::amd
