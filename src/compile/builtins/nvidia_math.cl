// libclc's nvptx library leaves these to NVIDIA's libdevice, which may not be installed.
#define INLINE __attribute__((always_inline))

INLINE int __nv_isinff(float x) { return __builtin_isinf(x); }
INLINE int __nv_isinfd(double x) { return __builtin_isinf(x); }
INLINE float __nv_sqrtf(float x) { return __builtin_elementwise_sqrt(x); }
INLINE double __nv_sqrt(double x) { return __builtin_elementwise_sqrt(x); }
INLINE float __nv_rsqrtf(float x) { return __nvvm_rsqrt_approx_f(x); }
INLINE double __nv_rsqrt(double x) { return 1 / __builtin_elementwise_sqrt(x); }
INLINE float __nv_logf(float x) { return log2(x) * M_LN2_F; }
INLINE double __nv_log(double x) { return log2(x) * M_LN2; }

// The reduction to [0, 1/2] is exact. Past 1/4, the cosine is the better conditioned.
#define SINPI(name, type, pi)                                                      \
  type name(type x) {                                                              \
    type turn = x - 2 * rint(x / 2);                                               \
    type angle = fabs(turn) > (type)0.5 ? 1 - fabs(turn) : fabs(turn);             \
    type result = angle > (type)0.25 ? cospi((type)0.5 - angle) : sin(pi * angle); \
    return copysign(result, angle == 0 ? x : turn);                                \
  }
SINPI(__nv_sinpif, float, M_PI_F)
SINPI(__nv_sinpi, double, M_PI)
