// The math functions of half, computed in float. libclc has few of them for NVIDIA, and for AMD
// builds them on its own float functions, without our corrections.
#define UNARY(name)                                           \
  BUILTIN float name(float);                                  \
  BUILTIN half name(half x) { return name((float)x); }        \
  VECTORIZE_1(half, name, half)
#define BINARY(name, Second, Wide)                                          \
  BUILTIN float name(float, Wide);                                          \
  BUILTIN half name(half x, Second y) { return name((float)x, (Wide)y); }   \
  VECTORIZE_2(half, name, half, Second)

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan)
UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10)
UNARY(log1p) UNARY(logb) UNARY(rsqrt) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan)
UNARY(tanh) UNARY(tanpi) UNARY(tgamma)
BINARY(atan2, half, float) BINARY(atan2pi, half, float) BINARY(fmod, half, float)
BINARY(hypot, half, float) BINARY(pow, half, float) BINARY(powr, half, float)
BINARY(remainder, half, float) BINARY(ldexp, int, int) BINARY(pown, int, int) BINARY(rootn, int, int)

#define NORMALIZE(lanes)                               \
  BUILTIN float##lanes normalize(float##lanes);        \
  BUILTIN half##lanes normalize(half##lanes v) { return convert_half##lanes(normalize(convert_float##lanes(v))); }
NORMALIZE() NORMALIZE(2) NORMALIZE(3) NORMALIZE(4)
