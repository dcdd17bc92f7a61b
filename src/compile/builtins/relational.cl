// libclc's nvptx library gives 1 for isinf in a vector's lanes, where true is -1.
#define BUILTIN __attribute__((overloadable, always_inline))

#define ISINF(result, type) \
  BUILTIN result isinf(type x) { return __builtin_elementwise_abs(x) == INFINITY; }
#define ISINF_LANES(lanes) ISINF(int##lanes, float##lanes) ISINF(long##lanes, double##lanes)
ISINF_LANES(2)
ISINF_LANES(3)
ISINF_LANES(4)
ISINF_LANES(8)
ISINF_LANES(16)
