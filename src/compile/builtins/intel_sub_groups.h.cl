// Declares the functions of cl_intel_subgroups and its extensions for other types.
#define KLOUPE_BUILTIN __attribute__((overloadable, convergent))

#define KLOUPE_SHUFFLES(type)                                         \
  KLOUPE_BUILTIN type intel_sub_group_shuffle(type, uint);            \
  KLOUPE_BUILTIN type intel_sub_group_shuffle_xor(type, uint);        \
  KLOUPE_BUILTIN type intel_sub_group_shuffle_up(type, type, uint);   \
  KLOUPE_BUILTIN type intel_sub_group_shuffle_down(type, type, uint);
#define KLOUPE_VECTOR_SHUFFLES(type)                                      \
  KLOUPE_SHUFFLES(type) KLOUPE_SHUFFLES(type##2) KLOUPE_SHUFFLES(type##3) \
  KLOUPE_SHUFFLES(type##4) KLOUPE_SHUFFLES(type##8) KLOUPE_SHUFFLES(type##16)

#define KLOUPE_BLOCK_IN(space, suffix, type, lanes)                                          \
  KLOUPE_BUILTIN type##lanes intel_sub_group_block_read##suffix##lanes(const space type *);  \
  KLOUPE_BUILTIN void intel_sub_group_block_write##suffix##lanes(space type *, type##lanes);
#define KLOUPE_BLOCK_OF(reading, writing, suffix, type, lanes)                                    \
  KLOUPE_BUILTIN type##lanes intel_sub_group_block_read##suffix##lanes(reading image2d_t, int2);  \
  KLOUPE_BUILTIN void intel_sub_group_block_write##suffix##lanes(writing image2d_t, int2, type##lanes);
#if defined(__opencl_c_read_write_images)
#define KLOUPE_IMAGE_BLOCK(...) \
  KLOUPE_BLOCK_OF(__read_only, __write_only, __VA_ARGS__) KLOUPE_BLOCK_OF(__read_write, __read_write, __VA_ARGS__)
#elif defined(__opencl_c_images) || (__OPENCL_C_VERSION__ < 300 && defined(__IMAGE_SUPPORT__))
#define KLOUPE_IMAGE_BLOCK(...) KLOUPE_BLOCK_OF(__read_only, __write_only, __VA_ARGS__)
#else
#define KLOUPE_IMAGE_BLOCK(...)
#endif
#define KLOUPE_BLOCK(suffix, type, lanes)        \
  KLOUPE_BLOCK_IN(__global, suffix, type, lanes) \
  KLOUPE_BLOCK_IN(__local, suffix, type, lanes)  \
  KLOUPE_IMAGE_BLOCK(suffix, type, lanes)
#define KLOUPE_BLOCKS(suffix, type)                              \
  KLOUPE_BLOCK(suffix, type, ) KLOUPE_BLOCK(suffix, type, 2)     \
  KLOUPE_BLOCK(suffix, type, 4) KLOUPE_BLOCK(suffix, type, 8)

#define KLOUPE_OPERATION(type, name)                               \
  KLOUPE_BUILTIN type intel_sub_group_reduce_##name(type);         \
  KLOUPE_BUILTIN type intel_sub_group_scan_inclusive_##name(type); \
  KLOUPE_BUILTIN type intel_sub_group_scan_exclusive_##name(type);
#define KLOUPE_BROADCAST(type) KLOUPE_BUILTIN type intel_sub_group_broadcast(type, uint);
#define KLOUPE_NARROW(type)                                                                \
  KLOUPE_VECTOR_SHUFFLES(type)                                                             \
  KLOUPE_OPERATION(type, add) KLOUPE_OPERATION(type, min) KLOUPE_OPERATION(type, max)      \
  KLOUPE_BROADCAST(type) KLOUPE_BROADCAST(type##2) KLOUPE_BROADCAST(type##3)               \
  KLOUPE_BROADCAST(type##4) KLOUPE_BROADCAST(type##8)

KLOUPE_VECTOR_SHUFFLES(int)
KLOUPE_VECTOR_SHUFFLES(uint)
KLOUPE_VECTOR_SHUFFLES(float)
KLOUPE_SHUFFLES(long)
KLOUPE_SHUFFLES(ulong)
KLOUPE_BLOCKS(, uint)
KLOUPE_BLOCKS(_ui, uint)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
KLOUPE_SHUFFLES(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
KLOUPE_SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
#ifdef cl_intel_subgroups_short
KLOUPE_NARROW(short)
KLOUPE_NARROW(ushort)
KLOUPE_BLOCKS(_us, ushort)
KLOUPE_BLOCK(_us, ushort, 16)
#endif
#ifdef cl_intel_subgroups_char
KLOUPE_NARROW(char)
KLOUPE_NARROW(uchar)
KLOUPE_BLOCKS(_uc, uchar)
KLOUPE_BLOCK(_uc, uchar, 16)
#endif
#ifdef cl_intel_subgroups_long
KLOUPE_BLOCKS(_ul, ulong)
#endif
