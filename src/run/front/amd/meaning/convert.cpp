// Conversions, and the dot products of small floats.
#include "front/amd/meaning/numbers.h"
#include "front/amd/meaning/table.h"

namespace kloupe::amd {
namespace {

using trait::accumulates;
using trait::common;
using U = uint32_t;
using I = int32_t;

/// Towards zero, to the nearest value that the type has. NaN gives 0.
template <typename Integer> Integer truncated(double value) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(value)
             ? 0
             : static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

/// From 0, or -1 if the type is signed, to 1.
template <typename Integer> Integer normalized(double value) {
  double scaled = std::clamp<double>(value, std::is_signed_v<Integer> ? -1 : 0, 1) *
                  std::numeric_limits<Integer>::max();
  return truncated<Integer>(scaled - std::remainder(scaled, 1.0));
}

U halfTowardsZero(float value) {
  U bits = toHalf(value);
  return std::abs(fromHalf(bits)) > std::abs(value) ? bits - 1 : bits;
}

U withByte(U word, U index, float value) {
  U shift = 8 * (index & 3);
  return (word & ~(255U << shift)) | U{truncated<uint8_t>(std::nearbyint(value))} << shift;
}

template <typename F> void addNormalized(Table &table, std::string_view type) {
  table.suffix = type;
  table.vector("v_cvt_pknorm_i16_* v_cvt_pk_norm_i16_*", [](F a, F b) {
    return rawBits(normalized<int16_t>(a)) | rawBits(normalized<int16_t>(b)) << 16;
  });
  table.vector("v_cvt_pknorm_u16_* v_cvt_pk_norm_u16_*", [](F a, F b) {
    return rawBits(normalized<uint16_t>(a)) | rawBits(normalized<uint16_t>(b)) << 16;
  });
}

void addPlain(Table &table) {
  table.vector<common>("v_cvt_f32_i32", [](I a) { return static_cast<float>(a); });
  table.vector<common>("v_cvt_f32_u32", [](U a) { return static_cast<float>(a); });
  table.vector("v_cvt_f64_i32", [](I a) { return static_cast<double>(a); });
  table.vector("v_cvt_f64_u32", [](U a) { return static_cast<double>(a); });
  table.vector("v_cvt_f16_i16", [](int16_t a) { return Half(a); });
  table.vector("v_cvt_f16_u16", [](uint16_t a) { return Half(a); });
  table.vector<common>("v_cvt_i32_f32", [](float a) { return truncated<I>(a); });
  table.vector<common>("v_cvt_u32_f32", [](float a) { return truncated<U>(a); });
  table.vector("v_cvt_i32_f64", [](double a) { return truncated<I>(a); });
  table.vector("v_cvt_u32_f64", [](double a) { return truncated<U>(a); });
  table.vector("v_cvt_i16_f16", [](Half a) { return truncated<int16_t>(a); });
  table.vector("v_cvt_u16_f16", [](Half a) { return truncated<uint16_t>(a); });
  table.vector("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
  table.vector("v_cvt_f64_f32", [](float a) { return double{a}; });
  table.vector("v_cvt_f16_f32", [](float a) { return Half(a); });
  table.vector("v_cvt_f32_f16", [](Half a) { return static_cast<float>(a); });
  table.vector("v_cvt_hi_f32_f16", [](U a) { return static_cast<float>(fromHalf(a >> 16)); });
  table.vector("v_cvt_f32_bf16", [](uint16_t a) { return fromBfloat(a); });
  table.vector("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
               [](float a) { return truncated<I>(std::floor(a + 0.5)); });
  table.vector("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
               [](float a) { return truncated<I>(std::floor(a)); });
  table.vector("v_cvt_off_f32_i4", [](U a) { return static_cast<float>(signExtend(a, 4)) / 16; });
  table.vector<common>("v_cvt_f32_ubyte0", [](U a) { return static_cast<float>(a & 255); });
  table.vector("v_cvt_f32_ubyte1", [](U a) { return static_cast<float>(a >> 8 & 255); });
  table.vector("v_cvt_f32_ubyte2", [](U a) { return static_cast<float>(a >> 16 & 255); });
  table.vector("v_cvt_f32_ubyte3", [](U a) { return static_cast<float>(a >> 24); });
  table.vector("v_cvt_norm_i16_f16", [](Half a) { return normalized<int16_t>(a); });
  table.vector("v_cvt_norm_u16_f16", [](Half a) { return normalized<uint16_t>(a); });
}

void addPacking(Table &table) {
  addNormalized<float>(table, "f32");
  addNormalized<Half>(table, "f16");
  table.vector("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32",
               [](float a, float b) { return halfTowardsZero(a) | halfTowardsZero(b) << 16; });
  table.vector("v_cvt_pk_f16_f32", [](float a, float b) { return toHalf(a) | U{toHalf(b)} << 16; });
  table.vector("v_cvt_pk_bf16_f32",
               [](float a, float b) { return toBfloat(a) | toBfloat(b) << 16; });
  table.vector("v_cvt_pk_i16_f32", [](float a, float b) {
    return rawBits(truncated<int16_t>(a)) | rawBits(truncated<int16_t>(b)) << 16;
  });
  table.vector("v_cvt_pk_u16_f32", [](float a, float b) {
    return rawBits(truncated<uint16_t>(a)) | rawBits(truncated<uint16_t>(b)) << 16;
  });
  auto insertByte = [](float a, U index, U word) { return withByte(word, index, a); };
  table.vector("v_cvt_pk_u8_f32", insertByte);
  table.vector<accumulates>("v_cvt_pkaccum_u8_f32", insertByte);
}

/// gfx942's formats differ from the later ones, and their names here end in "_fnuz".
template <const SmallFloat &format> void addEightBit(Table &table, std::string_view type) {
  table.suffix = type;
  table.vector("v_cvt_f32_*", [](U a) { return format.decode(a); });
  table.vector("v_cvt_pk_f32_*", [](uint16_t a) {
    return rawBits(format.decode(a)) | uint64_t{rawBits(format.decode(a >> 8))} << 32;
  });
  table.vector("v_cvt_pk_*_f32", [](float a, float b) -> uint16_t {
    return format.encode(a) | format.encode(b) << 8;
  });
  table.vector("v_cvt_sr_*_f32",
               [](float a, U random) { return format.encodeStochastically(a, random); });
}

template <const SmallFloat &left, const SmallFloat &right>
void addEightBitDot(Table &table, const char *name) {
  table.vector(name, [](U a, U b, float c) {
    double sum = c;
    for (unsigned shift = 0; shift < 32; shift += 8)
      sum += double{left.decode(a >> shift)} * right.decode(b >> shift);
    return static_cast<float>(sum);
  });
}

double halfDot(U a, U b) {
  return fromHalf(a) * fromHalf(b) + fromHalf(a >> 16) * fromHalf(b >> 16);
}
double bfloatDot(U a, U b) {
  return double{fromBfloat(a)} * fromBfloat(b) + double{fromBfloat(a >> 16)} * fromBfloat(b >> 16);
}

void addDots(Table &table) {
  auto ofHalves = [](U a, U b, float c) { return static_cast<float>(halfDot(a, b) + c); };
  auto ofBfloats = [](U a, U b, float c) { return static_cast<float>(bfloatDot(a, b) + c); };
  table.vector("v_dot2_f32_f16", ofHalves);
  table.vector<accumulates>("v_dot2c_f32_f16 v_dot2acc_f32_f16", ofHalves);
  table.vector("v_dot2_f32_bf16", ofBfloats);
  table.vector<accumulates>("v_dot2c_f32_bf16 v_dot2acc_f32_bf16", ofBfloats);
  table.vector("v_dot2_f16_f16", [](U a, U b, Half c) -> Half { return halfDot(a, b) + c; });
  table.vector("v_dot2_bf16_bf16", [](U a, U b, uint16_t c) -> uint16_t {
    return toBfloat(static_cast<float>(bfloatDot(a, b) + fromBfloat(c)));
  });
  addEightBitDot<fp8, fp8>(table, "v_dot4_f32_fp8_fp8");
  addEightBitDot<fp8, bf8>(table, "v_dot4_f32_fp8_bf8");
  addEightBitDot<bf8, fp8>(table, "v_dot4_f32_bf8_fp8");
  addEightBitDot<bf8, bf8>(table, "v_dot4_f32_bf8_bf8");
}

} // namespace

void addConversions(Table &table) {
  addPlain(table);
  addPacking(table);
  addEightBit<fp8>(table, "fp8");
  addEightBit<bf8>(table, "bf8");
  addEightBit<fp8Fnuz>(table, "fp8_fnuz");
  addEightBit<bf8Fnuz>(table, "bf8_fnuz");
  addDots(table);
}

} // namespace kloupe::amd
