// Floating-point arithmetic. What the hardware approximates, such as a reciprocal or a sine, is
// computed here to the nearest value, so the last bit may differ from a card's.
#include "front/amd/meaning/numbers.h"
#include "front/amd/meaning/table.h"

#include <numbers>

namespace kloupe::amd {
namespace {

using trait::accumulates;
using trait::common;

/// The type in which an `F` is computed.
template <typename F> using Real = std::conditional_t<std::is_same_v<F, float>, float, double>;

template <typename F> Real<F> least(F a, F b) { return leastNumber<Real<F>>(a, b); }
template <typename F> Real<F> greatest(F a, F b) { return greatestNumber<Real<F>>(a, b); }
template <typename F> Real<F> minimum(F a, F b) {
  return std::isnan(a) || std::isnan(b) ? a + b : least(a, b);
}
template <typename F> Real<F> maximum(F a, F b) {
  return std::isnan(a) || std::isnan(b) ? a + b : greatest(a, b);
}

/// Some instructions never take or give a denormal float.
template <typename F> Real<F> narrowed(F value) {
  if constexpr (std::is_same_v<F, float>)
    return flushed(value);
  else
    return value;
}

/// The product is rounded before the sum.
template <typename F> F multiplyAdd(F a, F b, F c) {
  if constexpr (std::is_same_v<F, float>)
    return flushed(flushed(flushed(a) * flushed(b)) + flushed(c));
  else
    return fromHalf(toHalf(a * b)) + c;
}

/// Zero times anything is zero.
float legacyProduct(float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }
float finite(float value) {
  return std::isinf(value) ? std::copysign(0x1.fffffep127F, value) : value;
}
float zeroIfInfinite(float value) { return std::isinf(value) ? std::copysign(0.0F, value) : value; }
template <typename F> F reciprocal(F a) { return narrowed<F>(1 / narrowed(a)); }
/// std::sqrt may set errno, which keeps a loop out of vectors.
template <typename R> R root(R a) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(a);
#else
  return std::sqrt(a);
#endif
}
template <typename F> F reciprocalRoot(F a) { return 1 / root<double>(a); }
/// One step of Newton's method, which is quicker than doubles. Of 2^24 fractions, one near tie
/// rounds the other way.
template <> float reciprocalRoot(float a) {
  a = flushed(a);
  const float guess = 1 / root(a), product = a * guess;
  const float error =
      std::fma(-std::fma(a, guess, -product), guess, std::fma(-product, guess, 1.0F));
  return std::isnan(error) ? guess : std::fma(guess / 2, error, guess);
}

// These do what ldexp and frexp do. A half or a float is normal as a double, so it needs no call.
constexpr int doubleBias = 1023, doubleFraction = 52;
template <typename F> Real<F> timesPowerOfTwo(F a, int by) {
  if constexpr (std::is_same_v<F, double>)
    return std::ldexp(a, by);
  else
    return a *
           std::bit_cast<double>(int64_t{std::clamp(by, -300, 300) + doubleBias} << doubleFraction);
}
/// In three factors. The largest comes last, so that only its rounding can matter.
template <> float timesPowerOfTwo(float a, int by) {
  const int last = std::clamp(by, -126, 127), second = std::clamp(by - last, -126, 127);
  auto power = [](int exponent) { return std::bit_cast<float>((exponent + 127) << 23); };
  return a * power(std::clamp(by - last - second, -126, 127)) * power(second) * power(last);
}
template <typename F> int exponentOf(F a) {
  const int stored = static_cast<int>(rawBits(static_cast<double>(a)) >> doubleFraction & 2047);
  if constexpr (std::is_same_v<F, double>)
    if (stored == 0 && a != 0)
      return std::ilogb(a) + 1;
  return stored == 0 || stored == 2047 ? 0 : stored - doubleBias + 1;
}

/// The argument is in whole turns.
double sine(double turns) {
  double near = std::remainder(turns, 1.0);
  if (std::abs(near) > 0.25)
    near = std::copysign(0.5, near) - near;
  return std::sin(2 * std::numbers::pi * near);
}
double cosine(double turns) { return sine(std::remainder(turns, 1.0) + 0.25); }
bool isPast256(float turns) { return std::isfinite(turns) && std::abs(turns) > 256; }

template <typename F> F divisionFixup(F quotient, F denominator, F numerator) {
  Real<F> above = numerator, below = denominator;
  if (!std::isfinite(above) || !std::isfinite(below) || above == 0 || below == 0)
    return above / below;
  Real<F> magnitude = std::abs(static_cast<Real<F>>(quotient));
  // The steps before give NaN where the quotient overflows.
  if (std::isnan(magnitude))
    magnitude = std::abs(above) > std::abs(below) ? INFINITY : 0;
  return std::signbit(above) != std::signbit(below) ? -magnitude : magnitude;
}

template <typename F, uint8_t traits> void addArithmetic(Table &table, std::string_view type) {
  using R = Real<F>;
  using Exponent = std::conditional_t<std::is_same_v<F, Half>, int16_t, int32_t>;
  table.suffix = type;
  table.vector<traits>("v_add_*", [](F a, F b) -> F { return a + b; });
  table.vector<traits>("v_sub_*", [](F a, F b) -> F { return a - b; });
  table.vector<traits>("v_subrev_*", [](F a, F b) -> F { return b - a; });
  table.vector<traits>("v_mul_*", [](F a, F b) -> F { return a * b; });
  auto fused = [](F a, F b, F c) -> F { return std::fma(R{a}, R{b}, R{c}); };
  table.vector<traits>("v_fma_* v_fmaak_* v_fmamk_*", fused);
  table.vector<traits | accumulates>("v_fmac_*", fused);
  table.vector<traits>("v_min_* v_min_num_*", [](F a, F b) -> F { return least(a, b); });
  table.vector<traits>("v_max_* v_max_num_*", [](F a, F b) -> F { return greatest(a, b); });
  table.vector("v_minimum_*", [](F a, F b) -> F { return minimum(a, b); });
  table.vector("v_maximum_*", [](F a, F b) -> F { return maximum(a, b); });
  table.vector<traits>("v_trunc_*", [](F a) -> F { return std::trunc(R{a}); });
  table.vector<traits>("v_floor_*", [](F a) -> F { return std::floor(R{a}); });
  table.vector<traits>("v_ceil_*", [](F a) -> F { return std::ceil(R{a}); });
  table.vector<traits>("v_rndne_*", [](F a) -> F {
    if constexpr (std::is_same_v<F, float>)
      return __builtin_roundevenf(a);
    else
      return __builtin_roundeven(a);
  });
  table.vector("v_fract_*", [](F a) -> F {
    R belowOne = std::is_same_v<F, Half> ? 1 - R{0x1p-11} : std::nextafter(R{1}, R{0});
    R fraction = a - std::floor(R{a});
    return fraction > belowOne ? belowOne : fraction;
  });
  // Compilers scale the rare denormal with it, around each root and logarithm.
  table.vector<traits | trait::endsInZero>(
      "v_ldexp_*", [](F a, Exponent by) -> F { return timesPowerOfTwo(a, by); });
  table.vector<traits>("v_frexp_mant_*",
                       [](F a) -> F { return timesPowerOfTwo(a, -exponentOf(a)); });
  table.vector<traits>("v_frexp_exp_i32_* v_frexp_exp_i16_*",
                       [](F a) -> Exponent { return exponentOf(a); });
  table.vector<traits>("v_rcp_* v_rcp_iflag_*", [](F a) { return reciprocal(a); });
  table.vector<traits>("v_rsq_*", [](F a) { return reciprocalRoot(a); });
  table.vector<traits>("v_sqrt_*", [](F a) -> F { return root(narrowed(a)); });
  table.vector<traits>("v_div_fixup_* v_div_fixup_legacy_*",
                       [](F a, F b, F c) { return divisionFixup(a, b, c); });
}

/// For halves and floats only.
template <typename F, uint8_t traits> void addNarrow(Table &table, std::string_view type) {
  table.suffix = type;
  auto unfused = [](F a, F b, F c) { return multiplyAdd(a, b, c); };
  table.vector<traits>("v_mad_* v_madak_* v_madmk_* v_mad_legacy_*", unfused);
  table.vector<traits | accumulates>("v_mac_*", unfused);
  table.vector("v_min3_* v_min3_num_*",
               [](F a, F b, F c) -> F { return least<F>(least(a, b), c); });
  table.vector("v_max3_* v_max3_num_*",
               [](F a, F b, F c) -> F { return greatest<F>(greatest(a, b), c); });
  table.vector("v_minmax_* v_minmax_num_*",
               [](F a, F b, F c) -> F { return greatest<F>(least(a, b), c); });
  table.vector("v_maxmin_* v_maxmin_num_*",
               [](F a, F b, F c) -> F { return least<F>(greatest(a, b), c); });
  table.vector("v_med3_* v_med3_num_*", [](F a, F b, F c) -> F {
    if (std::isnan(a) || std::isnan(b) || std::isnan(c))
      return least<F>(least(a, b), c);
    return greatest<F>(least(a, b), least<F>(greatest(a, b), c));
  });
  table.vector("v_minimum3_*", [](F a, F b, F c) -> F { return minimum<F>(minimum(a, b), c); });
  table.vector("v_maximum3_*", [](F a, F b, F c) -> F { return maximum<F>(maximum(a, b), c); });
  table.vector("v_minimummaximum_*",
               [](F a, F b, F c) -> F { return maximum<F>(minimum(a, b), c); });
  table.vector("v_maximumminimum_*",
               [](F a, F b, F c) -> F { return minimum<F>(maximum(a, b), c); });
  table.vector("v_exp_* v_exp_legacy_*",
               [](F a) -> F { return narrowed<F>(std::exp2(narrowed(a))); });
  table.vector("v_log_* v_log_legacy_*", [](F a) -> F { return std::log2(narrowed(a)); });
  table.vector("v_sin_*", [](F a) -> F { return sine(a); });
  table.vector("v_cos_*", [](F a) -> F { return cosine(a); });
}

/// Division is a fixed sequence. These scale its operands away from the ends of the range, and its
/// result back.
template <typename F> void addDivision(Table &table, std::string_view type) {
  using Limits = std::numeric_limits<F>;
  using Wider = std::conditional_t<sizeof(F) == 4, double, long double>;
  static constexpr int farApart = sizeof(F) == 4 ? 96 : 768;
  static constexpr F factor = sizeof(F) == 4 ? 0x1p64 : 0x1p128;
  table.suffix = type;
  table.vector<common>("v_div_scale_*", [](F value, F below, F above) -> WithBit<F> {
    auto biased = [](F number) {
      return static_cast<int>(rawBits(std::abs(number)) >> (Limits::digits - 1));
    };
    auto scaled = [&](bool when, F by) { return when ? value * by : value; };
    if (above == 0 || below == 0)
      return {Limits::quiet_NaN(), false};
    if (biased(above) - biased(below) >= farApart)
      return {scaled(value == below, factor), true};
    if (biased(below) == 0)
      return {scaled(true, factor), false};
    bool isTiny = std::abs(Wider{above}) < std::abs(Wider{below}) * Limits::min();
    if (std::abs(below) > 1 / Limits::min())
      return {scaled(!isTiny || value == below, 1 / factor), isTiny};
    if (isTiny)
      return {scaled(value == above, factor), true};
    return {scaled(biased(above) <= (sizeof(F) == 4 ? 23 : 53), factor), false};
  });
  table.vector<trait::keepsDenormals | common>(
      "v_div_fmas_*", [](F a, F b, F c, Bit wasScaled) -> F {
        if (!wasScaled.isSet)
          return std::fma(a, b, c);
        if (std::abs(c) >= 2)
          return std::fma(a, b, c) * factor;
        return std::fma(Wider{a}, Wider{b}, Wider{c}) / factor;
      });
}

/// 53 bits of 2/pi, from a place that depends on the argument's size.
double trigonometricSegment(double argument, uint32_t segment) {
  static constexpr uint64_t twoOverPi[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  int exponent = static_cast<int>(rawBits(argument) >> 52 & 2047);
  int shift = static_cast<int>(segment & 31) * 53 + std::max(exponent - 1077, 0);
  auto word = [&](size_t index) { return index < std::size(twoOverPi) ? twoOverPi[index] : 0; };
  __uint128_t window = __uint128_t{word(shift / 64)} << 64 | word(shift / 64 + 1);
  return std::ldexp(static_cast<double>(static_cast<uint64_t>(window << shift % 64 >> 75)),
                    -53 - shift + (exponent >= 1968 ? 128 : 0));
}

/// The face of a cube that a direction points at, the coordinates on it, and twice the distance.
std::array<float, 4> cubeMap(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return {z < 0 ? 5.0F : 4.0F, z < 0 ? -x : x, -y, 2 * z};
  if (std::abs(y) >= std::abs(x))
    return {y < 0 ? 3.0F : 2.0F, x, y < 0 ? -z : z, 2 * y};
  return {x < 0 ? 1.0F : 0.0F, x < 0 ? z : -z, -y, 2 * x};
}

void addLegacy(Table &table) {
  using F = float;
  table.vector("v_mul_legacy_f32 v_mul_dx9_zero_f32", [](F a, F b) { return legacyProduct(a, b); });
  auto unfused = [](F a, F b, F c) {
    return flushed(flushed(legacyProduct(flushed(a), flushed(b))) + flushed(c));
  };
  table.vector("v_mad_legacy_f32", unfused);
  table.vector<accumulates>("v_mac_legacy_f32", unfused);
  auto fused = [](F a, F b, F c) { return a == 0 || b == 0 ? 0.0F + c : std::fma(a, b, c); };
  table.vector("v_fma_legacy_f32 v_fma_dx9_zero_f32", fused);
  table.vector<accumulates>("v_fmac_legacy_f32 v_fmac_dx9_zero_f32", fused);
  table.vector("v_fma_legacy_f16", [](Half a, Half b, Half c) -> Half { return a * b + c; });
  // Before gfx9, these take at most 256 turns. See execute/vector_prepare.cpp for their names.
  table.vector("v_sin_f32_256", [](F a) -> F { return isPast256(a) ? 0 : sine(a); });
  table.vector("v_cos_f32_256", [](F a) -> F { return isPast256(a) ? 1 : cosine(a); });
  table.vector("v_min_legacy_f32", [](F a, F b) { return a < b ? a : b; });
  table.vector("v_max_legacy_f32", [](F a, F b) { return a > b ? a : b; });
  table.vector("v_rcp_clamp_f32", [](F a) { return finite(reciprocal(a)); });
  table.vector("v_rsq_clamp_f32", [](F a) { return finite(reciprocalRoot(a)); });
  table.vector("v_log_clamp_f32", [](F a) { return finite(std::log2(flushed(a))); });
  table.vector("v_rcp_legacy_f32", [](F a) { return zeroIfInfinite(reciprocal(a)); });
  table.vector("v_rsq_legacy_f32", [](F a) { return zeroIfInfinite(reciprocalRoot(a)); });
  static constexpr double largest = std::numeric_limits<double>::max();
  table.vector("v_rcp_clamp_f64", [](double a) { return std::clamp(1 / a, -largest, largest); });
  table.vector("v_rsq_clamp_f64",
               [](double a) { return std::clamp(reciprocalRoot(a), -largest, largest); });
  table.vector("v_cubeid_f32", [](F x, F y, F z) { return cubeMap(x, y, z)[0]; });
  table.vector("v_cubesc_f32", [](F x, F y, F z) { return cubeMap(x, y, z)[1]; });
  table.vector("v_cubetc_f32", [](F x, F y, F z) { return cubeMap(x, y, z)[2]; });
  table.vector("v_cubema_f32", [](F x, F y, F z) { return cubeMap(x, y, z)[3]; });
}

} // namespace

void addFloatMeanings(Table &table) {
  addArithmetic<Half, 0>(table, "f16");
  addArithmetic<float, common>(table, "f32");
  addArithmetic<double, common>(table, "f64");
  addNarrow<Half, 0>(table, "f16");
  addNarrow<float, common>(table, "f32");
  addDivision<float>(table, "f32");
  addDivision<double>(table, "f64");
  addLegacy(table);
  table.vector("v_trig_preop_f64", [](double a, uint32_t b) { return trigonometricSegment(a, b); });
  // Their sources are floats or halves, as op_sel_hi says, and arrive as floats.
  table.vector("v_fma_mix_f32", [](float a, float b, float c) { return std::fma(a, b, c); });
  table.vector("v_mad_mix_f32", [](float a, float b, float c) { return multiplyAdd(a, b, c); });
  table.vector("v_fma_mixlo_f16 v_fma_mixhi_f16",
               [](float a, float b, float c) -> Half { return std::fma(a, b, c); });
  table.vector("v_mad_mixlo_f16 v_mad_mixhi_f16",
               [](float a, float b, float c) -> Half { return multiplyAdd(a, b, c); });
}

} // namespace kloupe::amd
