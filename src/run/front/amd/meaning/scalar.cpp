// The scalar unit's integer instructions. A Bit is SCC. SOPK's constant is a last source, and
// instructions that also write EXEC are made of these; see execute/scalar_unit.cpp.
#include "front/amd/meaning/numbers.h"
#include "front/amd/meaning/table.h"

namespace kloupe::amd {
namespace {

using trait::accumulates;
using trait::moves;
using trait::setsScc;
using Carry = WithBit<uint32_t>;

Carry carried(uint64_t exact) { return {static_cast<uint32_t>(exact), exact >> 32 != 0}; }
Carry overflowed(int64_t exact) {
  return {static_cast<uint32_t>(exact), exact != static_cast<int32_t>(exact)};
}

/// Calls `visit` with the number of each group of four bits that is not zero, and joins the
/// results.
template <typename Word, typename Visit> Word forQuads(Word value, Visit visit) {
  Word result = 0;
  for (unsigned quad = 0; quad < sizeof value * 2; ++quad)
    if (value >> 4 * quad & 15)
      result |= visit(quad);
  return result;
}

template <typename Word> void addBitwise(Table &table, std::string_view bits) {
  using Signed = std::make_signed_t<Word>;
  static constexpr unsigned last = sizeof(Word) * 8 - 1;
  constexpr uint8_t logic = moves | setsScc;
  table.suffix = bits;
  table.scalar<moves>("s_mov_b* s_mov_fed_b* s_mov_regrd_b* s_movk_i*", [](Word a) { return a; });
  table.scalar<moves>("s_cselect_b*", [](Word a, Word b, Bit scc) { return scc.isSet ? a : b; });
  table.scalar<moves | accumulates>("s_cmov_b* s_cmovk_i*",
                                    [](Word a, Bit scc, Word old) { return scc.isSet ? a : old; });
  table.scalar<logic>("s_not_b*", [](Word a) { return ~a; });
  table.scalar<logic>("s_and_b*", [](Word a, Word b) { return a & b; });
  table.scalar<logic>("s_or_b*", [](Word a, Word b) { return a | b; });
  table.scalar<logic>("s_xor_b*", [](Word a, Word b) { return a ^ b; });
  table.scalar<logic>("s_andn2_b* s_and_not1_b*", [](Word a, Word b) { return a & ~b; });
  table.scalar<logic>("s_orn2_b* s_or_not1_b*", [](Word a, Word b) { return a | ~b; });
  table.scalar<logic>("s_andn1_b* s_and_not0_b*", [](Word a, Word b) { return ~a & b; });
  table.scalar<logic>("s_orn1_b* s_or_not0_b*", [](Word a, Word b) { return ~a | b; });
  table.scalar<logic>("s_nand_b*", [](Word a, Word b) { return ~(a & b); });
  table.scalar<logic>("s_nor_b*", [](Word a, Word b) { return ~(a | b); });
  table.scalar<logic>("s_xnor_b*", [](Word a, Word b) { return ~(a ^ b); });
  table.scalar<logic>("s_lshl_b*", [](Word a, uint32_t by) { return a << (by & last); });
  table.scalar<logic>("s_lshr_b*", [](Word a, uint32_t by) { return a >> (by & last); });
  table.scalar<logic>("s_ashr_i*", [](Signed a, uint32_t by) { return a >> (by & last); });
  table.scalar("s_bfm_b*", [](uint32_t width, uint32_t offset) -> Word {
    return lowBits(width & last) << (offset & last);
  });
  table.scalar<logic>("s_bfe_u*", [](Word a, uint32_t field) {
    return extractField(a, field & last, field >> 16 & 127);
  });
  table.scalar<logic>("s_bfe_i*", [](Signed a, uint32_t field) {
    return extractField(a, field & last, field >> 16 & 127);
  });
  table.scalar<moves>("s_brev_b*", [](Word a) { return reverseBits(a); });
  table.scalar<setsScc>("s_wqm_b*", [](Word a) {
    return forQuads(a, [](unsigned quad) { return Word{15} << 4 * quad; });
  });
  table.scalar<setsScc>("s_quadmask_b*", [](Word a) {
    return forQuads(a, [](unsigned quad) { return Word{1} << quad; });
  });
  table.scalar<setsScc>("s_bcnt0_i32_b*", [](Word a) { return std::popcount<Word>(~a); });
  table.scalar<setsScc>("s_bcnt1_i32_b*", [](Word a) { return std::popcount(a); });
  table.scalar("s_ff0_i32_b*", [](Word a) { return lowestOne<Word>(~a); });
  table.scalar("s_ff1_i32_b* s_ctz_i32_b*", [](Word a) { return lowestOne(a); });
  table.scalar("s_flbit_i32_b* s_clz_i32_u*", [](Word a) { return leadingZeros(a); });
  table.scalar(last == 31 ? "s_flbit_i32 s_cls_i32" : "s_flbit_i32_i64 s_cls_i32_i64",
               [](Signed a) { return leadingSignBits(a); });
  table.scalar<moves | accumulates>(
      "s_bitset0_b*", [](uint32_t bit, Word old) { return old & ~(Word{1} << (bit & last)); });
  table.scalar<moves | accumulates>(
      "s_bitset1_b*", [](uint32_t bit, Word old) { return old | Word{1} << (bit & last); });
  table.scalar("s_bitcmp0_b*", [](Word a, uint32_t bit) { return (a >> (bit & last) & 1) == 0; });
  table.scalar("s_bitcmp1_b*", [](Word a, uint32_t bit) { return (a >> (bit & last) & 1) != 0; });
}

template <typename Integer> void addOrdering(Table &table, std::string_view type) {
  using Chosen = WithBit<Integer>;
  table.suffix = type;
  table.scalar("s_cmp_eq_* s_cmpk_eq_*", [](Integer a, Integer b) { return a == b; });
  table.scalar("s_cmp_lg_* s_cmpk_lg_*", [](Integer a, Integer b) { return a != b; });
  table.scalar("s_cmp_gt_* s_cmpk_gt_*", [](Integer a, Integer b) { return a > b; });
  table.scalar("s_cmp_ge_* s_cmpk_ge_*", [](Integer a, Integer b) { return a >= b; });
  table.scalar("s_cmp_lt_* s_cmpk_lt_*", [](Integer a, Integer b) { return a < b; });
  table.scalar("s_cmp_le_* s_cmpk_le_*", [](Integer a, Integer b) { return a <= b; });
  table.scalar("s_min_*", [](Integer a, Integer b) { return Chosen{std::min(a, b), a < b}; });
  table.scalar("s_max_*", [](Integer a, Integer b) { return Chosen{std::max(a, b), a > b}; });
}

void addArithmetic(Table &table) {
  using U = uint32_t;
  using Long = uint64_t;
  table.scalar("s_add_u32 s_add_co_u32", [](U a, U b) { return carried(Long{a} + b); });
  table.scalar("s_sub_u32 s_sub_co_u32", [](U a, U b) { return carried(Long{a} - b); });
  table.scalar("s_addc_u32 s_add_co_ci_u32",
               [](U a, U b, Bit scc) { return carried(Long{a} + b + scc.isSet); });
  table.scalar("s_subb_u32 s_sub_co_ci_u32",
               [](U a, U b, Bit scc) { return carried(Long{a} - b - scc.isSet); });
  auto addSigned = [](int32_t a, int32_t b) { return overflowed(int64_t{a} + b); };
  table.scalar("s_add_i32 s_add_co_i32", addSigned);
  table.scalar<accumulates>("s_addk_i32 s_addk_co_i32", addSigned);
  table.scalar("s_sub_i32 s_sub_co_i32",
               [](int32_t a, int32_t b) { return overflowed(int64_t{a} - b); });
  auto multiply = [](U a, U b) { return a * b; };
  table.scalar("s_mul_i32", multiply);
  table.scalar<accumulates>("s_mulk_i32", multiply);
  table.scalar("s_mul_hi_u32", [](U a, U b) -> U { return Long{a} * b >> 32; });
  table.scalar("s_mul_hi_i32", [](int32_t a, int32_t b) -> U { return int64_t{a} * b >> 32; });
  table.scalar("s_add_nc_u64", [](Long a, Long b) { return a + b; });
  table.scalar("s_sub_nc_u64", [](Long a, Long b) { return a - b; });
  table.scalar("s_mul_u64", [](Long a, Long b) { return a * b; });
  table.scalar("s_lshl1_add_u32", [](U a, U b) { return carried(Long{a} * 2 + b); });
  table.scalar("s_lshl2_add_u32", [](U a, U b) { return carried(Long{a} * 4 + b); });
  table.scalar("s_lshl3_add_u32", [](U a, U b) { return carried(Long{a} * 8 + b); });
  table.scalar("s_lshl4_add_u32", [](U a, U b) { return carried(Long{a} * 16 + b); });
  table.scalar<setsScc>("s_abs_i32", [](U a) { return a >> 31 ? -a : a; });
  table.scalar<setsScc>("s_absdiff_i32", [](U a, U b) { return (a - b) >> 31 ? b - a : a - b; });
  table.scalar<moves>("s_sext_i32_i8", [](U a) -> U { return signExtend(a, 8); });
  table.scalar<moves>("s_sext_i32_i16", [](U a) -> U { return signExtend(a, 16); });
  table.scalar<moves>("s_pack_ll_b32_b16", [](U a, U b) { return (a & 0xffff) | b << 16; });
  table.scalar<moves>("s_pack_lh_b32_b16", [](U a, U b) { return (a & 0xffff) | b >> 16 << 16; });
  table.scalar<moves>("s_pack_hl_b32_b16", [](U a, U b) { return a >> 16 | b << 16; });
  table.scalar<moves>("s_pack_hh_b32_b16", [](U a, U b) { return a >> 16 | b >> 16 << 16; });
  table.scalar<moves>("s_bitreplicate_b64_b32", [](U a) {
    Long doubled = 0;
    for (unsigned bit = 0; bit < 32; ++bit)
      doubled |= Long{a >> bit & 1} * 3 << 2 * bit;
    return doubled;
  });
}

} // namespace

void addScalarMeanings(Table &table) {
  addBitwise<uint32_t>(table, "32");
  addBitwise<uint64_t>(table, "64");
  addOrdering<int32_t>(table, "i32");
  addOrdering<uint32_t>(table, "u32");
  addOrdering<uint64_t>(table, "u64");
  addArithmetic(table);
}

} // namespace kloupe::amd
