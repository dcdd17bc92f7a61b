// The functions of half that take a pointer. compile/halves.cpp has the others.
#define IN_FLOAT(name, Second, Wide, result)                    \
  BUILTIN float name(float, private Wide *);                    \
  HELPER half name##_of(half x, private Second *second) {       \
    Wide other;                                                 \
    half first = name((float)x, &other);                        \
    *second = other;                                            \
    return result;                                              \
  }                                                             \
  IN_EVERY_SPACE(half, name, Second, ONE_PARAMETER, ONE_ARGUMENT)

IN_FLOAT(fract, half, float, first == 1 ? 0x1.ffcp-1h : first)
IN_FLOAT(modf, half, float, first)
IN_FLOAT(sincos, half, float, first)
IN_FLOAT(frexp, int, int, first)
IN_FLOAT(lgamma_r, int, int, first)

BUILTIN float remquo(float, float, private int *);
HELPER half remquo_of(half x, half y, private int *quotient) { return remquo((float)x, (float)y, quotient); }
IN_EVERY_SPACE(half, remquo, int, TWO_PARAMETERS, TWO_ARGUMENTS)

#define LOAD(lanes, space)                                             \
  BUILTIN half##lanes vload##lanes(size_t index, const space half *from) { \
    BY_LANE(lanes, half, from[index * lanes + lane])                   \
  }
#define LOAD_AND_STORE(lanes, space)                                            \
  LOAD(lanes, space)                                                            \
  BUILTIN void vstore##lanes(half##lanes value, size_t index, space half *to) { \
    _Pragma("unroll") for (int lane = 0; lane < lanes; lane++)                  \
      to[index * lanes + lane] = value[lane];                                   \
  }
VECTOR_WIDTHS(LOAD, constant)
VECTOR_WIDTHS(LOAD_AND_STORE, private)
VECTOR_WIDTHS(LOAD_AND_STORE, local)
VECTOR_WIDTHS(LOAD_AND_STORE, global)
IF_GENERIC(VECTOR_WIDTHS(LOAD_AND_STORE, generic))
