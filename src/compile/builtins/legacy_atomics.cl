// The atomics of OpenCL 1.x order nothing. libclc's are sequentially consistent, which puts cache
// flushes around each one that no driver would emit.

#define BINARY(name, builtin, type, space, scope)         \
  BUILTIN type name(volatile space type *p, type value) { \
    return builtin(p, value, __ATOMIC_RELAXED, scope);    \
  }

#define FAMILY(prefix, type, space, scope)                                                     \
  BINARY(prefix##add, __scoped_atomic_fetch_add, type, space, scope)                           \
  BINARY(prefix##sub, __scoped_atomic_fetch_sub, type, space, scope)                           \
  BINARY(prefix##and, __scoped_atomic_fetch_and, type, space, scope)                           \
  BINARY(prefix##or, __scoped_atomic_fetch_or, type, space, scope)                             \
  BINARY(prefix##xor, __scoped_atomic_fetch_xor, type, space, scope)                           \
  BINARY(prefix##min, __scoped_atomic_fetch_min, type, space, scope)                           \
  BINARY(prefix##max, __scoped_atomic_fetch_max, type, space, scope)                           \
  BINARY(prefix##xchg, __scoped_atomic_exchange_n, type, space, scope)                         \
  BUILTIN type prefix##inc(volatile space type *p) { return prefix##add(p, (type)1); }         \
  BUILTIN type prefix##dec(volatile space type *p) { return prefix##sub(p, (type)1); }         \
  BUILTIN type prefix##cmpxchg(volatile space type *p, type expected, type value) {            \
    __scoped_atomic_compare_exchange_n(p, &expected, value, false, __ATOMIC_RELAXED,           \
                                       __ATOMIC_RELAXED, scope);                               \
    return expected;                                                                           \
  }

#define IN_SPACE(space, scope)                                          \
  FAMILY(atomic_, int, space, scope)                                    \
  FAMILY(atomic_, uint, space, scope)                                   \
  FAMILY(atom_, int, space, scope)                                      \
  FAMILY(atom_, uint, space, scope)                                     \
  FAMILY(atom_, long, space, scope)                                     \
  FAMILY(atom_, ulong, space, scope)                                    \
  BUILTIN float atomic_xchg(volatile space float *p, float value) {     \
    return as_float(atomic_xchg((volatile space int *)p, as_int(value))); \
  }

IN_SPACE(global, __MEMORY_SCOPE_DEVICE)
IN_SPACE(local, __MEMORY_SCOPE_WRKGRP)
