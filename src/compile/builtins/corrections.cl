// The pure builtins that libclc gets wrong somewhere, for the engine and for built code alike.
// Most mend an edge and leave the rest to libclc's own version, which is called libclc_NAME here.

// The many forms of a function take long to compile. With ONLY_WANTED they are left out, unless
// WANTS_NAME is defined as ", UNPACK".
#ifdef ONLY_WANTED
#define NOTHING(...)
#define SECOND_OF(first, second, ...) second
#define CHOOSE(...) SECOND_OF(__VA_ARGS__)
#define IF_WANTED(name, ...) CHOOSE(WANTS_##name, NOTHING, )(__VA_ARGS__)
#else
#define IF_WANTED(name, ...) __VA_ARGS__
#endif
#define POINTER_FORMS(type, name, ...) IF_WANTED(name, IN_EVERY_SPACE(type, name, __VA_ARGS__))

#define ORIGINAL(type, name, ...) __attribute__((overloadable, const)) type libclc_##name(__VA_ARGS__);
#define UNARY(type, name, expression)              \
  ORIGINAL(type, name, type)                       \
  BUILTIN type name(type x) { return expression; } \
  IF_WANTED(name, VECTORIZE_1(type, name, type))
#define BINARY(type, name, Second, expression)               \
  ORIGINAL(type, name, type, Second)                         \
  BUILTIN type name(type x, Second y) { return expression; } \
  IF_WANTED(name, VECTORIZE_2(type, name, type, Second))

// Results below the smallest normal float become zero.
UNARY(float, exp, libclc_exp(x < -80 ? x + 32 : x) * (x < -80 ? 0x1.c8465p-47f : 1))
UNARY(float, exp2, libclc_exp2(x < -100 ? x + 64 : x) * (x < -100 ? 0x1p-64f : 1))
BUILTIN double erfc(double);
UNARY(float, erfc, erfc((double)x))
BUILTIN double rootn(double, int);
BINARY(float, rootn, int, rootn((double)x, y))

// Zeros lose their sign, or get one.
#define ODD(name) UNARY(double, name, x == 0 ? x : libclc_##name(x))
ODD(asin) ODD(asinpi) ODD(atan) ODD(atanpi) ODD(erf) ODD(expm1) ODD(sin) ODD(tan)
HELPER double sincos_of(double x, private double *cosine) {
  *cosine = cos(x);
  return sin(x);
}
POINTER_FORMS(double, sincos, double, ONE_PARAMETER, ONE_ARGUMENT)

// Only the vector forms are wrong.
BINARY(double, atan2pi, double, libclc_atan2pi(x, y))
UNARY(double, log1p, libclc_log1p(x))

// libclc overflows on the way with a huge exponent. Past this one, only 1 has a finite power.
HELPER double tamed(double y) { return fabs(y) > 0x1p64 && fabs(y) < INFINITY ? copysign(0x1p64, y) : y; }
BINARY(double, pow, double, libclc_pow(x, tamed(y)))
BINARY(double, powr, double, libclc_powr(x, tamed(y)))

BUILTIN double exp(double);
// Gamma of a positive number, as two factors, of which neither overflows early. This is Stirling's
// series at z = x + steps.
HELPER double2 gamma_factors(double x) {
  double steps = 0, product = 1;
  for (; x + steps < 10; steps++)
    product *= x + steps;
  double z = x + steps, lost = x - (z - steps), w = 1 / (z * z);
  double series = 1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w * (1.0 / 1680 - w * (1.0 / 1188 - w * (691.0 / 360360 - w / 156)))));
  double root = libclc_pow(z, z / 2 - 0.25), root_of_two_pi = 2.5066282746310005024;
  return (double2)(root, root * exp(-z) * root_of_two_pi * exp(series / z + lost * log(z)) / product);
}
HELPER double gamma_of(double x) {
  if (fabs(x) < 0x1p-54)
    return 1 / x;
  if (x < 0 && x == floor(x) || x != x)
    return NAN;
  double2 factors = gamma_factors(fmin(fabs(x), 200));
  return x > 0 ? factors.x * factors.y : -M_PI / (x * sinpi(x)) / factors.x / factors.y;
}
UNARY(double, tgamma, gamma_of(x))
UNARY(float, tgamma, gamma_of((double)x))

UNARY(float, lgamma, fabs(x) < 0x1p-30f ? -log(fabs(x)) : fabs(x) == INFINITY ? INFINITY : libclc_lgamma(x))
HELPER float lgamma_r_of(float x, private int *sign) {
  *sign = x == 0 || x < 0 && x == floor(x) ? 0 : x < 0 && floor(x) != 2 * floor(x / 2) ? -1 : 1;
  return lgamma(x);
}
POINTER_FORMS(float, lgamma_r, int, ONE_PARAMETER, ONE_ARGUMENT)

#ifdef __AMDGCN__
#define SCALE(type, Bits, digits, bias) \
  HELPER type scaled(type x, int n) { return __builtin_elementwise_ldexp(x, n); }
#else
// Only the last product can round: a step down leaves a number's digits above the subnormals.
#define SCALE(type, Bits, digits, bias)                                      \
  HELPER type scaled(type x, int n) {                                        \
    _Pragma("unroll") for (int turn = 0; turn < 2; turn++) {                 \
      int step = n > bias ? bias : n < 1 - bias ? 1 - bias + digits : 0;     \
      x *= as_##type((Bits)(step + bias) << (digits - 1));                   \
      n -= step;                                                             \
    }                                                                        \
    return x * as_##type((Bits)(clamp(n, 1 - bias, bias) + bias) << (digits - 1)); \
  }
#endif
#define SCALAR_EXPONENT(lanes, type) \
  BUILTIN type##lanes ldexp(type##lanes x, int n) { return ldexp(x, (int##lanes)n); }
#define NORMALIZE(lanes, type)                                                       \
  ORIGINAL(type##lanes, normalize, type##lanes)                                      \
  BUILTIN type##lanes normalize(type##lanes v) {                                     \
    if (any(fabs(v) == INFINITY))                                                    \
      v = fabs(v) == INFINITY ? copysign((type##lanes)1, v) : 0 * v;                 \
    return any(v != v) ? (type##lanes)NAN : libclc_normalize(v);                     \
  }
// NVIDIA's libclc gives 1 in a vector's lanes, where true is -1.
#define ISINF(lanes, type, Truth) BUILTIN Truth##lanes isinf(type##lanes x) { return fabs(x) == INFINITY; }

#define REAL(type, Bits, digits, bias, below_one)                                                  \
  UNARY(type, sinpi, x - floor(x) == 0 ? 0 * x : libclc_sinpi(x))                                  \
  UNARY(type, cospi, libclc_cospi(x) + 0)                                                          \
  UNARY(type, tanpi, x - floor(x) == 0 ? 0 * (x == 2 * floor(x / 2) ? x : -x) : libclc_tanpi(x))   \
  BINARY(type, fdim, type, x <= y ? 0 : x - y)                                                     \
  SCALE(type, Bits, digits, bias)                                                                  \
  BINARY(type, ldexp, int, scaled(x, y))                                                           \
  IF_WANTED(ldexp, VECTOR_WIDTHS(SCALAR_EXPONENT, type))                                           \
  VECTOR_WIDTHS(ISINF, type, Bits)                                                                 \
  BUILTIN type normalize(type x) { return x != x ? x : sign(x); }                                  \
  NORMALIZE(2, type) NORMALIZE(3, type) NORMALIZE(4, type)                                         \
  HELPER type fract_of(type x, private type *whole) {                                              \
    *whole = floor(x);                                                                             \
    return fabs(x) == INFINITY ? copysign((type)0, x) : x == 0 || x != x ? x : fmin(x - *whole, below_one); \
  }                                                                                                \
  HELPER type modf_of(type x, private type *whole) {                                               \
    *whole = trunc(x);                                                                             \
    return copysign(fabs(x) == INFINITY ? 0 : x - *whole, x);                                      \
  }                                                                                                \
  POINTER_FORMS(type, fract, type, ONE_PARAMETER, ONE_ARGUMENT)                                   \
  POINTER_FORMS(type, modf, type, ONE_PARAMETER, ONE_ARGUMENT)
REAL(float, int, 24, 127, 0x1.fffffep-1f)
REAL(double, long, 53, 1023, 0x1.fffffffffffffp-1)

// Long division, in which each step is exact. libclc's loses subnormal floats.
HELPER float rest_of(float x, float y, private uint *quotient) {
  *quotient = 0;
  if (!(fabs(x) < INFINITY && fabs(y) > 0))
    return NAN;
  if (fabs(x) < fabs(y))
    return fabs(x);
  int high, low;
  float rest = frexp(fabs(x), &high), divisor = frexp(fabs(y), &low);
  for (; high >= low; high--) {
    *quotient = 2 * *quotient + (rest >= divisor);
    rest = 2 * (rest >= divisor ? rest - divisor : rest);
  }
  return scaled(rest, low - 1);
}
HELPER float fmod_of(float x, float y) {
  uint quotient;
  return copysign(rest_of(x, y, &quotient), x);
}
HELPER float remquo_of(float x, float y, private int *low_bits) {
  uint quotient;
  float rest = rest_of(x, y, &quotient), other = fabs(y) - rest;
  bool rounds_up = rest > other || rest == other && quotient % 2;
  *low_bits = (quotient + rounds_up) % 128 * (x < 0 == y < 0 ? 1 : -1);
  return (rounds_up ? -other : rest) * copysign(1.0f, x);
}
HELPER float remainder_of(float x, float y) {
  int low_bits;
  return remquo_of(x, y, &low_bits);
}
BINARY(float, fmod, float, fmod_of(x, y))
BINARY(float, remainder, float, remainder_of(x, y))
POINTER_FORMS(float, remquo, int, TWO_PARAMETERS, TWO_ARGUMENTS)

BUILTIN long mad_sat(long x, long y, long z) {
  __int128 exact = (__int128)x * y + z;
  return exact > LONG_MAX ? LONG_MAX : exact < LONG_MIN ? LONG_MIN : (long)exact;
}
VECTORIZE_3(long, mad_sat, long, long, long)
