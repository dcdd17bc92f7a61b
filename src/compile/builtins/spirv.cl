// Builtins that LLVM's SPIR-V back end does not translate, in terms of those that it does.
#define INSTRUCTION __attribute__((overloadable))

enum { DEVICE = 1, WORK_GROUP = 2 };
enum { RELAXED = 0, ACQUIRE = 0x2, RELEASE = 0x4, BOTH = 0x8, LOCAL = 0x100, GLOBAL = 0x200 };

#define BINARY(name, instruction, type, space, scope)                             \
  INSTRUCTION type __spirv_Atomic##instruction(space type *, int, int, type);     \
  BUILTIN type name(volatile space type *p, type value) {                         \
    return __spirv_Atomic##instruction((space type *)p, scope, RELAXED, value);   \
  }

#define FAMILY(prefix, type, sign, space, scope)                                          \
  BINARY(prefix##add, IAdd, type, space, scope)                                           \
  BINARY(prefix##sub, ISub, type, space, scope)                                           \
  BINARY(prefix##and, And, type, space, scope)                                            \
  BINARY(prefix##or, Or, type, space, scope)                                              \
  BINARY(prefix##xor, Xor, type, space, scope)                                            \
  BINARY(prefix##min, sign##Min, type, space, scope)                                      \
  BINARY(prefix##max, sign##Max, type, space, scope)                                      \
  BINARY(prefix##xchg, Exchange, type, space, scope)                                      \
  BUILTIN type prefix##inc(volatile space type *p) { return prefix##add(p, (type)1); }    \
  BUILTIN type prefix##dec(volatile space type *p) { return prefix##sub(p, (type)1); }

#define IN_SPACE(space, scope)           \
  BINARY(atomic_xchg, Exchange, float, space, scope) \
  FAMILY(atomic_, int, S, space, scope)  \
  FAMILY(atomic_, uint, U, space, scope) \
  FAMILY(atom_, int, S, space, scope)    \
  FAMILY(atom_, uint, U, space, scope)   \
  FAMILY(atom_, long, S, space, scope)   \
  FAMILY(atom_, ulong, U, space, scope)

IN_SPACE(global, DEVICE)
IN_SPACE(local, WORK_GROUP)

INSTRUCTION void __spirv_MemoryBarrier(int scope, int semantics);

// The instruction's operands must be constants.
#define FENCE(name, order)                                     \
  BUILTIN void name(cl_mem_fence_flags flags) {                \
    if (flags & CLK_LOCAL_MEM_FENCE)                           \
      __spirv_MemoryBarrier(WORK_GROUP, order | LOCAL);        \
    if (flags & CLK_GLOBAL_MEM_FENCE)                          \
      __spirv_MemoryBarrier(WORK_GROUP, order | GLOBAL);       \
  }
FENCE(mem_fence, BOTH)
FENCE(read_mem_fence, ACQUIRE)
FENCE(write_mem_fence, RELEASE)

// The back end hands integers to OpAny and OpAll, which take only Booleans.
#define REDUCTION(name, operation, type)                                                   \
  BUILTIN int name(type x) { return x < 0; }                                               \
  BUILTIN int name(type##2 x) { return name((type)(x.x operation x.y)); }                  \
  BUILTIN int name(type##3 x) { return name((type)(x.x operation x.y operation x.z)); }    \
  BUILTIN int name(type##4 x) { return name(x.lo operation x.hi); }                        \
  BUILTIN int name(type##8 x) { return name(x.lo operation x.hi); }                        \
  BUILTIN int name(type##16 x) { return name(x.lo operation x.hi); }
#define ANY_AND_ALL(type) REDUCTION(any, |, type) REDUCTION(all, &, type)
ANY_AND_ALL(char)
ANY_AND_ALL(short)
ANY_AND_ALL(int)
ANY_AND_ALL(long)

// Clang calls these for to_global, to_local and to_private.
#define CAST(space, Space, storage_class)                                              \
  INSTRUCTION space void *__spirv_GenericCastToPtrExplicit_To##Space(void *, int);     \
  __attribute__((always_inline)) space void *__to_##space(void *p) {                   \
    return __spirv_GenericCastToPtrExplicit_To##Space(p, storage_class);               \
  }
CAST(global, Global, 5)
CAST(local, Local, 4)
CAST(private, Private, 7)
