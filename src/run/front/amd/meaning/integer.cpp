// The vector unit's integer and bit instructions. Packed ones use these on each half.
#include "front/amd/meaning/numbers.h"
#include "front/amd/meaning/table.h"

namespace kloupe::amd {
namespace {

using trait::accumulates;
using trait::common;
using trait::moves;
using U = uint32_t;
using I = int32_t;
using Long = uint64_t;
using Carry = WithBit<uint32_t>;

U low24(U value) { return value & 0xffffff; }
int64_t signed24(U value) { return static_cast<I>(value << 8) >> 8; }

void addBitwise(Table &table) {
  constexpr uint8_t plain = moves | common;
  table.vector<plain>("v_mov_b32 v_mov_fed_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 "
                      "v_accvgpr_read v_accvgpr_write v_accvgpr_mov_b32",
                      [](U a) { return a; });
  table.vector<plain>("v_mov_b64", [](Long a) { return a; });
  table.vector<moves>("v_mov_b16", [](uint16_t a) { return a; });
  table.vector<plain>("v_cndmask_b32", [](U a, U b, Bit choice) { return choice.isSet ? b : a; });
  table.vector<moves>("v_cndmask_b16",
                      [](uint16_t a, uint16_t b, Bit choice) { return choice.isSet ? b : a; });
  table.vector<plain>("v_not_b32", [](U a) { return ~a; });
  table.vector<plain>("v_and_b32", [](U a, U b) { return a & b; });
  table.vector<plain>("v_or_b32", [](U a, U b) { return a | b; });
  table.vector<plain>("v_xor_b32", [](U a, U b) { return a ^ b; });
  table.vector<moves>("v_xnor_b32", [](U a, U b) { return ~(a ^ b); });
  table.vector<moves>("v_not_b16", [](uint16_t a) -> uint16_t { return ~a; });
  table.vector<moves>("v_and_b16", [](uint16_t a, uint16_t b) -> uint16_t { return a & b; });
  table.vector<moves>("v_or_b16", [](uint16_t a, uint16_t b) -> uint16_t { return a | b; });
  table.vector<moves>("v_xor_b16", [](uint16_t a, uint16_t b) -> uint16_t { return a ^ b; });
  table.vector<plain>("v_or3_b32", [](U a, U b, U c) { return a | b | c; });
  table.vector<plain>("v_xor3_b32", [](U a, U b, U c) { return a ^ b ^ c; });
  table.vector<plain>("v_and_or_b32", [](U a, U b, U c) { return (a & b) | c; });
  table.vector<plain>("v_lshl_or_b32", [](U a, U by, U c) { return a << (by & 31) | c; });
  table.vector<plain>("v_bfi_b32", [](U mask, U a, U b) { return (mask & a) | (~mask & b); });
  table.vector<plain>("v_bfe_u32", [](U a, U offset, U width) {
    return a >> (offset & 31) & ((1U << (width & 31)) - 1);
  });
  table.vector<moves>(
      "v_bfe_i32", [](I a, U offset, U width) { return extractField(a, offset & 31, width & 31); });
  table.vector("v_bfm_b32",
               [](U width, U offset) -> U { return lowBits(width & 31) << (offset & 31); });
  table.vector<plain>("v_alignbit_b32", [](U high, U low, U by) -> U {
    return (Long{high} << 32 | low) >> (by & 31);
  });
  table.vector<moves>("v_alignbyte_b32", [](U high, U low, U by) -> U {
    return (Long{high} << 32 | low) >> 8 * (by & 3);
  });
  table.vector<moves>("v_perm_b32", [](U high, U low, U choices) {
    Long bytes = Long{high} << 32 | low;
    U result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
      U choice = choices >> shift & 255;
      U filled = choice < 12 ? bytes >> (16 * (choice & 3) + 15) & 1 : choice != 12;
      result |= (choice < 8 ? bytes >> 8 * choice & 255 : filled * 255) << shift;
    }
    return result;
  });
  table.vector<moves>("v_pack_b32_f16", [](uint16_t a, uint16_t b) { return a | U{b} << 16; });
  table.vector<plain>("v_bfrev_b32", [](U a) { return reverseBits(a); });
  table.vector("v_ffbh_u32 v_clz_i32_u32", [](U a) { return leadingZeros(a); });
  table.vector("v_ffbl_b32 v_ctz_i32_b32", [](U a) { return lowestOne(a); });
  table.vector("v_ffbh_i32 v_cls_i32", [](I a) { return leadingSignBits(a); });
  table.vector("v_bcnt_u32_b32", [](U a, U b) { return std::popcount(a) + b; });
  table.vector("v_mbcnt_lo_u32_b32", [](U mask, U b, LaneNumber lane) {
    return std::popcount(mask & lowBits(lane.number)) + b;
  });
  table.vector("v_mbcnt_hi_u32_b32", [](U mask, U b, LaneNumber lane) {
    return std::popcount(mask & lowBits(lane.number) >> 32) + b;
  });
  // The truth table is a last source.
  auto threeWay = [](U a, U b, U c, U truths) {
    U result = 0;
    for (unsigned row = 0; row < 8; ++row)
      if (truths >> row & 1)
        result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
  };
  table.vector<moves>("v_bitop3_b32", threeWay);
  table.vector<moves>("v_bitop3_b16", [](uint16_t a, uint16_t b, uint16_t c, U truths) -> uint16_t {
    return decltype(threeWay)()(a, b, c, truths);
  });
  table.vector("v_prng_b32", [](U a) { return a << 1 ^ (a >> 31 ? 197 : 0); });
}

template <typename Word, uint8_t traits> void addShifts(Table &table, std::string_view bits) {
  using Signed = std::make_signed_t<Word>;
  using Count = std::conditional_t<sizeof(Word) == 2, uint16_t, U>;
  static constexpr unsigned last = sizeof(Word) * 8 - 1;
  table.suffix = bits;
  table.vector<traits>("v_lshlrev_b*", [](Count by, Word a) -> Word { return a << (by & last); });
  table.vector<traits>("v_lshrrev_b*", [](Count by, Word a) -> Word { return a >> (by & last); });
  table.vector<traits>("v_ashrrev_i*", [](Count by, Signed a) -> Word { return a >> (by & last); });
  if constexpr (sizeof(Word) > 2) {
    table.vector<moves>("v_lshl_b*", [](Word a, U by) { return a << (by & last); });
    table.vector<moves>("v_lshr_b*", [](Word a, U by) { return a >> (by & last); });
    table.vector<moves>("v_ashr_i*", [](Signed a, U by) { return a >> (by & last); });
  }
}

/// For 16 and 32 bits, signed and not.
template <typename N> void addArithmetic(Table &table, std::string_view type) {
  constexpr uint8_t traits = sizeof(N) == 4 ? common : 0;
  table.suffix = type;
  table.vector<traits>("v_add_* v_add_nc_*", [](N a, N b) -> N { return int64_t{a} + b; });
  table.vector<traits>("v_sub_* v_sub_nc_*", [](N a, N b) -> N { return int64_t{a} - b; });
  table.vector<traits>("v_subrev_* v_subrev_nc_*", [](N a, N b) -> N { return int64_t{b} - a; });
  table.vector<traits>("v_mul_lo_*", [](N a, N b) -> N { return static_cast<U>(a) * b; });
  table.vector("v_add_*+clamp v_add_nc_*+clamp",
               [](N a, N b) { return saturate<N>(int64_t{a} + b); });
  table.vector("v_sub_*+clamp v_sub_nc_*+clamp",
               [](N a, N b) { return saturate<N>(int64_t{a} - b); });
  table.vector("v_subrev_*+clamp v_subrev_nc_*+clamp",
               [](N a, N b) { return saturate<N>(int64_t{b} - a); });
  table.vector<traits>("v_min_*", [](N a, N b) { return std::min(a, b); });
  table.vector<traits>("v_max_*", [](N a, N b) { return std::max(a, b); });
  table.vector<traits>("v_min3_*", [](N a, N b, N c) { return std::min(std::min(a, b), c); });
  table.vector<traits>("v_max3_*", [](N a, N b, N c) { return std::max(std::max(a, b), c); });
  table.vector<traits>("v_med3_*",
                       [](N a, N b, N c) { return std::clamp(c, std::min(a, b), std::max(a, b)); });
  if constexpr (sizeof(N) == 4) {
    using Wide = std::conditional_t<std::is_signed_v<N>, int64_t, Long>;
    table.vector<traits>("v_minmax_*", [](N a, N b, N c) { return std::max(std::min(a, b), c); });
    table.vector<traits>("v_maxmin_*", [](N a, N b, N c) { return std::min(std::max(a, b), c); });
    table.vector<traits>("v_mul_hi_*", [](N a, N b) -> N { return Wide{a} * b >> 32; });
  } else {
    using Wide = std::conditional_t<std::is_signed_v<N>, I, U>;
    table.vector("v_mad_* v_mad_legacy_*", [](N a, N b, N c) -> N { return int64_t{a} * b + c; });
    table.vector("v_mad_*+clamp v_mad_legacy_*+clamp",
                 [](N a, N b, N c) { return saturate<N>(int64_t{a} * b + c); });
    table.suffix = std::is_signed_v<N> ? "i32_i16" : "u32_u16";
    table.vector("v_mad_*", [](N a, N b, Wide c) -> Wide { return int64_t{a} * b + c; });
    table.vector("v_mad_*+clamp",
                 [](N a, N b, Wide c) { return saturate<Wide>(int64_t{a} * b + c); });
    table.vector<moves>("v_cvt_*", [](N a) -> Wide { return a; });
  }
}

/// Before gfx9 the first three have no `co` in their names; see execute/vector_prepare.cpp.
void addCarries(Table &table) {
  table.vector<common>("v_add_co_u32", [](U a, U b) { return Carry{a + b, a + b < a}; });
  table.vector<common>("v_sub_co_u32", [](U a, U b) { return Carry{a - b, a < b}; });
  table.vector<common>("v_subrev_co_u32", [](U a, U b) { return Carry{b - a, b < a}; });
  table.vector("v_add_co_u32+clamp",
               [](U a, U b) { return Carry{a + b < a ? ~0U : a + b, a + b < a}; });
  table.vector("v_sub_co_u32+clamp", [](U a, U b) { return Carry{a < b ? 0 : a - b, a < b}; });
  table.vector("v_subrev_co_u32+clamp", [](U a, U b) { return Carry{b < a ? 0 : b - a, b < a}; });
  table.vector<common>("v_addc_u32 v_addc_co_u32 v_add_co_ci_u32", [](U a, U b, Bit in) {
    U sum = a + b + in.isSet;
    return Carry{sum, in.isSet ? sum <= a : sum < a};
  });
  table.vector<common>("v_subb_u32 v_subb_co_u32 v_sub_co_ci_u32", [](U a, U b, Bit in) {
    return Carry{a - b - in.isSet, a < Long{b} + in.isSet};
  });
  table.vector<common>("v_subbrev_u32 v_subbrev_co_u32 v_subrev_co_ci_u32", [](U a, U b, Bit in) {
    return Carry{b - a - in.isSet, b < Long{a} + in.isSet};
  });
  table.vector<common>("v_mad_u64_u32 v_mad_co_u64_u32", [](U a, U b, Long c) {
    Long sum = Long{a} * b + c;
    return WithBit<Long>{sum, sum < c};
  });
  table.vector("v_mad_i64_i32 v_mad_co_i64_i32", [](I a, I b, int64_t c) {
    __int128_t sum = __int128_t{a} * b + c;
    return WithBit<Long>{static_cast<Long>(sum), sum < 0};
  });
}

void addCombined(Table &table) {
  table.vector<common>("v_mul_u32_u24", [](U a, U b) { return low24(a) * low24(b); });
  table.vector<common>("v_mul_i32_i24", [](U a, U b) -> U { return signed24(a) * signed24(b); });
  table.vector("v_mul_hi_u32_u24", [](U a, U b) -> U { return Long{low24(a)} * low24(b) >> 32; });
  table.vector("v_mul_hi_i32_i24", [](U a, U b) -> U { return signed24(a) * signed24(b) >> 32; });
  table.vector<common>("v_mad_u32_u24", [](U a, U b, U c) { return low24(a) * low24(b) + c; });
  table.vector<common>("v_mad_i32_i24",
                       [](U a, U b, I c) -> U { return signed24(a) * signed24(b) + c; });
  table.vector("v_mul_u32_u24+clamp",
               [](U a, U b) { return saturate<U>(int64_t{low24(a)} * low24(b)); });
  table.vector("v_mul_i32_i24+clamp",
               [](U a, U b) { return saturate<I>(signed24(a) * signed24(b)); });
  table.vector("v_mad_u32_u24+clamp",
               [](U a, U b, U c) { return saturate<U>(int64_t{low24(a)} * low24(b) + c); });
  table.vector("v_mad_i32_i24+clamp",
               [](U a, U b, I c) { return saturate<I>(signed24(a) * signed24(b) + c); });
  table.vector<common>("v_add3_u32", [](U a, U b, U c) { return a + b + c; });
  table.vector<common>("v_lshl_add_u32", [](U a, U by, U c) { return (a << (by & 31)) + c; });
  table.vector<common>("v_add_lshl_u32", [](U a, U b, U by) { return (a + b) << (by & 31); });
  table.vector<common>("v_lshl_add_u64", [](Long a, U by, Long c) { return (a << (by & 7)) + c; });
  table.vector("v_xad_u32", [](U a, U b, U c) { return (a ^ b) + c; });
}

/// With `masked`, elements of `b` that are zero do not count.
int64_t differences(U a, U b, unsigned width, bool masked = false) {
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width) {
    auto left = static_cast<int64_t>(a >> shift & lowBits(width));
    auto right = static_cast<int64_t>(b >> shift & lowBits(width));
    sum += masked && right == 0 ? 0 : std::abs(left - right);
  }
  return sum;
}

Long quadDifferences(Long bytes, U reference, Long sums, bool masked) {
  Long result = 0;
  for (unsigned index = 0; index < 4; ++index)
    result |=
        ((differences(bytes >> 8 * index, reference, 8, masked) + (sums >> 16 * index)) & 0xffff)
        << 16 * index;
  return result;
}

int64_t dot(U a, U b, unsigned width, bool isSignedA, bool isSignedB) {
  auto element = [&](U word, unsigned shift, bool isSigned) -> int64_t {
    return isSigned ? extractField<I>(word, shift, width)
                    : int64_t{extractField(word, shift, width)};
  };
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += width)
    sum += element(a, shift, isSignedA) * element(b, shift, isSignedB);
  return sum;
}

template <unsigned width> void addDots(Table &table, const char *count, const char *bits) {
  std::string signedName = std::string(count) + "_i32_i" + bits;
  std::string unsignedName = std::string(count) + "_u32_u" + bits;
  std::string mixedName = std::string(count) + "_i32_iu" + bits;
  std::string accumulatingName = std::string(count) + "c_i32_i" + bits;
  auto signedDot = [](U a, U b, I c) -> U { return dot(a, b, width, true, true) + c; };
  table.suffix = accumulatingName;
  table.vector<accumulates>("v_dot*", signedDot);
  table.suffix = signedName;
  table.vector("v_dot*", signedDot);
  table.vector("v_dot*+clamp",
               [](U a, U b, I c) { return saturate<I>(dot(a, b, width, true, true) + c); });
  table.suffix = unsignedName;
  table.vector("v_dot*", [](U a, U b, U c) -> U { return dot(a, b, width, false, false) + c; });
  table.vector("v_dot*+clamp",
               [](U a, U b, U c) { return saturate<U>(dot(a, b, width, false, false) + c); });
  // Which of the two are signed is a last source.
  table.suffix = mixedName;
  table.vector("v_dot*", [](U a, U b, I c, U signs) -> U {
    return dot(a, b, width, signs & 1, signs & 2) + c;
  });
  table.vector("v_dot*+clamp", [](U a, U b, I c, U signs) {
    return saturate<I>(dot(a, b, width, signs & 1, signs & 2) + c);
  });
  table.suffix = {};
}

template <unsigned width, bool masked, unsigned shift>
void addDifferences(Table &table, std::string_view name) {
  table.suffix = name;
  table.vector("*",
               [](U a, U b, U c) -> U { return (differences(a, b, width, masked) << shift) + c; });
  table.vector("*+clamp", [](U a, U b, U c) {
    return saturate<U>((differences(a, b, width, masked) << shift) + c);
  });
}

void addMedia(Table &table) {
  addDifferences<8, false, 0>(table, "v_sad_u8");
  addDifferences<8, false, 16>(table, "v_sad_hi_u8");
  addDifferences<16, false, 0>(table, "v_sad_u16");
  addDifferences<32, false, 0>(table, "v_sad_u32");
  addDifferences<8, true, 0>(table, "v_msad_u8");
  table.vector("v_qsad_pk_u16_u8",
               [](Long a, U b, Long c) { return quadDifferences(a, b, c, false); });
  table.vector("v_mqsad_pk_u16_u8",
               [](Long a, U b, Long c) { return quadDifferences(a, b, c, true); });
  table.vector("v_lerp_u8", [](U a, U b, U round) {
    U result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
      result |= ((a >> shift & 255) + (b >> shift & 255) + (round >> shift & 1)) / 2 << shift;
    return result;
  });
  table.vector("v_sat_pk_u8_i16", [](U a) -> uint16_t {
    return saturate<uint8_t>(signExtend(a, 16)) | saturate<uint8_t>(signExtend(a >> 16, 16)) << 8;
  });
  table.vector("v_cvt_pk_u16_u32",
               [](U a, U b) { return saturate<uint16_t>(a) | U{saturate<uint16_t>(b)} << 16; });
  table.vector("v_cvt_pk_i16_i32", [](I a, I b) {
    return rawBits(saturate<int16_t>(a)) | rawBits(saturate<int16_t>(b)) << 16;
  });
  table.vector("v_ashr_pk_i8_i32", [](I a, I b, U by) -> uint16_t {
    return (saturate<int8_t>(a >> (by & 31)) & 255) | (saturate<int8_t>(b >> (by & 31)) & 255) << 8;
  });
  table.vector("v_ashr_pk_u8_i32", [](I a, I b, U by) -> uint16_t {
    return saturate<uint8_t>(a >> (by & 31)) | saturate<uint8_t>(b >> (by & 31)) << 8;
  });
  addDots<16>(table, "2", "16");
  addDots<8>(table, "4", "8");
  addDots<4>(table, "8", "4");
}

} // namespace

void addIntegerMeanings(Table &table) {
  addBitwise(table);
  addShifts<uint16_t, moves>(table, "16");
  addShifts<U, moves | common>(table, "32");
  addShifts<Long, moves | common>(table, "64");
  addArithmetic<uint16_t>(table, "u16");
  addArithmetic<int16_t>(table, "i16");
  addArithmetic<U>(table, "u32");
  addArithmetic<I>(table, "i32");
  addCarries(table);
  addCombined(table);
  addMedia(table);
}

} // namespace kloupe::amd
