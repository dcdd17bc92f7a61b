// What each file of builtins starts with.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define BUILTIN __attribute__((overloadable, always_inline))
#define HELPER static __attribute__((overloadable, always_inline))
#define UNPACK(...) __VA_ARGS__

// Calls FORM(lanes, ...) for each width of vector. EVERY_WIDTH starts with the scalar.
#define VECTOR_WIDTHS(FORM, ...) \
  FORM(2, __VA_ARGS__) FORM(3, __VA_ARGS__) FORM(4, __VA_ARGS__) FORM(8, __VA_ARGS__) FORM(16, __VA_ARGS__)
#define EVERY_WIDTH(FORM, ...) FORM(, __VA_ARGS__) VECTOR_WIDTHS(FORM, __VA_ARGS__)

// The vector forms of a scalar function.
#define BY_LANE(lanes, type, expression)                       \
  type##lanes result;                                          \
  _Pragma("unroll") for (int lane = 0; lane < lanes; lane++)   \
    result[lane] = expression;                                 \
  return result;
#define UNARY_FORM(lanes, type, name, A) \
  BUILTIN type##lanes name(A##lanes a) { BY_LANE(lanes, type, name(a[lane])) }
#define BINARY_FORM(lanes, type, name, A, B) \
  BUILTIN type##lanes name(A##lanes a, B##lanes b) { BY_LANE(lanes, type, name(a[lane], b[lane])) }
#define TERNARY_FORM(lanes, type, name, A, B, C)                  \
  BUILTIN type##lanes name(A##lanes a, B##lanes b, C##lanes c) {  \
    BY_LANE(lanes, type, name(a[lane], b[lane], c[lane]))         \
  }
#define VECTORIZE_1(...) VECTOR_WIDTHS(UNARY_FORM, __VA_ARGS__)
#define VECTORIZE_2(...) VECTOR_WIDTHS(BINARY_FORM, __VA_ARGS__)
#define VECTORIZE_3(...) VECTOR_WIDTHS(TERNARY_FORM, __VA_ARGS__)

// A function with a second result, in terms of NAME_of, which puts it in private memory.
// vec_step would count a fourth lane in a vector of three, whose value is poison.
#define SECOND_RESULT(lanes, space, type, name, Second, parameters, arguments) \
  BUILTIN type##lanes name(parameters(type##lanes), space Second##lanes *second) { \
    type##lanes result;                                                        \
    Second##lanes others;                                                      \
    _Pragma("unroll") for (int lane = 0; lane < (lanes + 0 ?: 1); lane++)      \
      LANE(type, result) = name##_of(arguments(type), &LANE(Second, others));  \
    *second = others;                                                          \
    return result;                                                             \
  }
#define LANE(type, vector) ((private type *)&vector)[lane]
#define ONE_PARAMETER(type) type x
#define ONE_ARGUMENT(type) LANE(type, x)
#define TWO_PARAMETERS(type) type x, type y
#define TWO_ARGUMENTS(type) LANE(type, x), LANE(type, y)
// On NVIDIA a generic pointer and a private one have the same name.
#if defined(__AMDGCN__) && defined(__opencl_c_generic_address_space)
#define IF_GENERIC(...) __VA_ARGS__
#else
#define IF_GENERIC(...)
#endif
#define IN_EVERY_SPACE(...)                                                                        \
  EVERY_WIDTH(SECOND_RESULT, private, __VA_ARGS__) EVERY_WIDTH(SECOND_RESULT, local, __VA_ARGS__)  \
  EVERY_WIDTH(SECOND_RESULT, global, __VA_ARGS__) IF_GENERIC(EVERY_WIDTH(SECOND_RESULT, generic, __VA_ARGS__))
