// The shorter forms of the C11 atomics, which libclc lacks for some targets, in terms of the form
// that names both order and scope. That form is libclc's, except for compare-and-exchange.
#define STRONGEST ((memory_order)__ATOMIC_SEQ_CST)
#define DEVICE ((memory_scope)__OPENCL_MEMORY_SCOPE_DEVICE)

#define SHORT_FORMS(result, name, parameters, arguments)                                        \
  BUILTIN result name##_explicit(UNPACK parameters, memory_order, memory_scope);                \
  BUILTIN result name##_explicit(UNPACK parameters, memory_order order) {                       \
    return name##_explicit(UNPACK arguments, order, DEVICE);                                    \
  }                                                                                             \
  BUILTIN result name(UNPACK parameters) { return name##_explicit(UNPACK arguments, STRONGEST, DEVICE); }

#define COMPARE(name, type, space, expected_space)                                               \
  BUILTIN bool name##_explicit(volatile space atomic_##type *p, expected_space type *expected,   \
                               type value, memory_order success, memory_order failure,           \
                               memory_scope scope) {                                             \
    return __opencl_##name(p, expected, value, success, failure, scope);                         \
  }                                                                                              \
  BUILTIN bool name##_explicit(volatile space atomic_##type *p, expected_space type *expected,   \
                               type value, memory_order success, memory_order failure) {         \
    return name##_explicit(p, expected, value, success, failure, DEVICE);                        \
  }                                                                                              \
  BUILTIN bool name(volatile space atomic_##type *p, expected_space type *expected, type value) { \
    return name##_explicit(p, expected, value, STRONGEST, STRONGEST, DEVICE);                    \
  }

#define WITH_VALUE(result, name, type, space) \
  SHORT_FORMS(result, name, (volatile space atomic_##type * p, type value), (p, value))

#define ANY_TYPE(type, space, expected_space)                               \
  SHORT_FORMS(type, atomic_load, (volatile space atomic_##type * p), (p))   \
  WITH_VALUE(void, atomic_store, type, space)                               \
  WITH_VALUE(type, atomic_exchange, type, space)                            \
  COMPARE(atomic_compare_exchange_strong, type, space, expected_space)      \
  COMPARE(atomic_compare_exchange_weak, type, space, expected_space)

#define INTEGER(type, space, expected_space)      \
  ANY_TYPE(type, space, expected_space)           \
  WITH_VALUE(type, atomic_fetch_add, type, space) \
  WITH_VALUE(type, atomic_fetch_sub, type, space) \
  WITH_VALUE(type, atomic_fetch_and, type, space) \
  WITH_VALUE(type, atomic_fetch_or, type, space)  \
  WITH_VALUE(type, atomic_fetch_xor, type, space) \
  WITH_VALUE(type, atomic_fetch_min, type, space) \
  WITH_VALUE(type, atomic_fetch_max, type, space)

// cl_ext_float_atomics.
#define ARITHMETIC(name, type, space)                                                                   \
  BUILTIN type name##_explicit(volatile space atomic_##type *p, type value, memory_order order,         \
                               memory_scope scope) {                                                    \
    return __opencl_##name(p, value, order, scope);                                                     \
  }                                                                                                     \
  WITH_VALUE(type, name, type, space)

#define REAL(type, space, expected_space)   \
  ANY_TYPE(type, space, expected_space)     \
  ARITHMETIC(atomic_fetch_add, type, space) \
  ARITHMETIC(atomic_fetch_sub, type, space) \
  ARITHMETIC(atomic_fetch_min, type, space) \
  ARITHMETIC(atomic_fetch_max, type, space)

#define IN_SPACE(space, expected_space)                                              \
  INTEGER(int, space, expected_space)                                                \
  INTEGER(uint, space, expected_space)                                               \
  INTEGER(long, space, expected_space)                                               \
  INTEGER(ulong, space, expected_space)                                              \
  REAL(float, space, expected_space)                                                 \
  REAL(double, space, expected_space)                                                \
  SHORT_FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag * p), (p)) \
  SHORT_FORMS(void, atomic_flag_clear, (volatile space atomic_flag * p), (p))

IN_SPACE(global, private)
IN_SPACE(local, private)
#ifdef __opencl_c_generic_address_space
IN_SPACE(generic, generic)
#endif
