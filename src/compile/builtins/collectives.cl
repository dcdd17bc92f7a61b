// Sub-group functions and work-group collectives. A sub-group is a wave or warp, and everything is
// built on one primitive: reading a 32-bit value from another lane.

#ifdef __AMDGCN__
#define LANES __builtin_amdgcn_wavefrontsize()

HELPER uint lane(void) { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

HELPER uint from_lane(uint value, uint source) {
#if !defined(__GFX6__) && !defined(__GFX7__)
#if !defined(__GFX8__) && !defined(__GFX9__)
  if (LANES == 32) // On RDNA, the instruction does not cross the halves of a 64-lane wave.
#endif
    return __builtin_amdgcn_ds_bpermute(source * 4, value);
#endif
  uint result = value;
  for (uint each = 0; each < LANES; each++) {
    uint offered = __builtin_amdgcn_readlane(value, each);
    result = each == source ? offered : result;
  }
  return result;
}

HELPER void converge(void) { __builtin_amdgcn_wave_barrier(); }
HELPER ulong voters(bool predicate) { return __builtin_amdgcn_ballot_w64(predicate); }
#else
#define LANES 32u

HELPER uint lane(void) { return __nvvm_read_ptx_sreg_laneid(); }
HELPER uint from_lane(uint value, uint source) { return __nvvm_shfl_sync_idx_i32(__nvvm_activemask(), value, source, 31); }
HELPER ulong voters(bool predicate) { return __nvvm_vote_ballot_sync(__nvvm_activemask(), predicate); }
HELPER void converge(void) { __nvvm_bar_warp_sync(~0u); }
#endif

HELPER uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
HELPER uint enqueued_group_size(void) {
  return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

BUILTIN uint get_sub_group_local_id(void) { return lane(); }
BUILTIN uint get_sub_group_id(void) { return (uint)get_local_linear_id() / LANES; }
BUILTIN uint get_num_sub_groups(void) { return (group_size() + LANES - 1) / LANES; }
BUILTIN uint get_enqueued_num_sub_groups(void) { return (enqueued_group_size() + LANES - 1) / LANES; }
BUILTIN uint get_max_sub_group_size(void) { return min(LANES, enqueued_group_size()); }
BUILTIN uint get_sub_group_size(void) { return min(LANES, group_size() - get_sub_group_id() * LANES); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  atomic_work_item_fence(flags, (memory_order)__ATOMIC_RELEASE, scope);
  converge();
  atomic_work_item_fence(flags, (memory_order)__ATOMIC_ACQUIRE, scope);
}
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
  sub_group_barrier(flags, (memory_scope)__OPENCL_MEMORY_SCOPE_SUB_GROUP);
}

BUILTIN uint4 sub_group_ballot(int predicate) { return (uint4)(as_uint2(voters(predicate)), 0, 0); }

HELPER uchar from_lane(uchar value, uint source) { return from_lane((uint)value, source); }
HELPER ushort from_lane(ushort value, uint source) { return from_lane((uint)value, source); }
HELPER ulong from_lane(ulong value, uint source) {
  return upsample(from_lane((uint)(value >> 32), source), from_lane((uint)value, source));
}

// One slot for each sub-group. OpenCL C cannot define local memory here, so the build does.
local ulong *__kloupe_collective_slots(void);
#define SLOT(type, index) (*(local type *)(__kloupe_collective_slots() + (index)))

#define OPERATION(type, name, combine, identity)                                 \
  BUILTIN type sub_group_scan_inclusive_##name(type value) {                     \
    converge();                                                                  \
    for (uint distance = 1; distance < LANES; distance *= 2) {                   \
      type before = sub_group_shuffle_up(value, distance);                       \
      value = lane() >= distance ? combine(before, value) : value;               \
    }                                                                            \
    return value;                                                                \
  }                                                                              \
  BUILTIN type sub_group_scan_exclusive_##name(type value) {                     \
    type before = sub_group_shuffle_up(sub_group_scan_inclusive_##name(value), 1u); \
    return lane() == 0 ? (type)(identity) : before;                              \
  }                                                                              \
  BUILTIN type sub_group_reduce_##name(type value) {                             \
    return sub_group_shuffle(sub_group_scan_inclusive_##name(value), get_sub_group_size() - 1); \
  }                                                                              \
  /* Combines the values of the first `count` sub-groups. */                     \
  HELPER type across_##name(type value, uint count) {                            \
    SLOT(type, get_sub_group_id()) = sub_group_reduce_##name(value);             \
    barrier(CLK_LOCAL_MEM_FENCE);                                                \
    type result = (type)(identity);                                              \
    for (uint each = 0; each < count; each++)                                    \
      result = combine(result, SLOT(type, each));                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                                \
    return result;                                                               \
  }                                                                              \
  BUILTIN type work_group_reduce_##name(type value) { return across_##name(value, get_num_sub_groups()); } \
  BUILTIN type work_group_scan_inclusive_##name(type value) {                    \
    return combine(across_##name(value, get_sub_group_id()), sub_group_scan_inclusive_##name(value)); \
  }                                                                              \
  BUILTIN type work_group_scan_exclusive_##name(type value) {                    \
    return combine(across_##name(value, get_sub_group_id()), sub_group_scan_exclusive_##name(value)); \
  }

#define ADD(a, b) ((a) + (b))
#define BROADCAST_FORM(lanes, type)                                          \
  BUILTIN type##lanes sub_group_broadcast(type##lanes value, uint source) {  \
    BY_LANE(lanes, type, sub_group_broadcast(value[lane], source))           \
  }

#define TYPE(type, bits, minimum, maximum, lowest, highest)                                        \
  BUILTIN type sub_group_shuffle(type value, uint source) { return as_##type(from_lane(as_##bits(value), source)); } \
  BUILTIN type sub_group_shuffle_xor(type value, uint mask) { return sub_group_shuffle(value, lane() ^ mask); } \
  BUILTIN type sub_group_shuffle_up(type value, uint distance) { return sub_group_shuffle(value, lane() - distance); } \
  BUILTIN type sub_group_shuffle_down(type value, uint distance) { return sub_group_shuffle(value, lane() + distance); } \
  BUILTIN type sub_group_broadcast(type value, uint source) {                                      \
    converge();                                                                                    \
    return sub_group_shuffle(value, source);                                                       \
  }                                                                                                \
  VECTOR_WIDTHS(BROADCAST_FORM, type)                                                              \
  BUILTIN type work_group_broadcast(type value, size_t x, size_t y, size_t z) {                    \
    if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z)                      \
      SLOT(type, 0) = value;                                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    value = SLOT(type, 0);                                                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return value;                                                                                  \
  }                                                                                                \
  BUILTIN type work_group_broadcast(type value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0ul); } \
  BUILTIN type work_group_broadcast(type value, size_t x) { return work_group_broadcast(value, x, 0ul, 0ul); } \
  OPERATION(type, add, ADD, 0)                                                                     \
  OPERATION(type, min, minimum, highest)                                                           \
  OPERATION(type, max, maximum, lowest)

TYPE(char, uchar, min, max, CHAR_MIN, CHAR_MAX)
TYPE(uchar, uchar, min, max, 0, UCHAR_MAX)
TYPE(short, ushort, min, max, SHRT_MIN, SHRT_MAX)
TYPE(ushort, ushort, min, max, 0, USHRT_MAX)
TYPE(int, uint, min, max, INT_MIN, INT_MAX)
TYPE(uint, uint, min, max, 0, UINT_MAX)
TYPE(long, ulong, min, max, LONG_MIN, LONG_MAX)
TYPE(ulong, ulong, min, max, 0, ULONG_MAX)
TYPE(half, ushort, fmin, fmax, -INFINITY, INFINITY)
TYPE(float, uint, fmin, fmax, -INFINITY, INFINITY)
TYPE(double, ulong, fmin, fmax, -INFINITY, INFINITY)

BUILTIN int sub_group_any(int predicate) { return sub_group_reduce_max(predicate != 0); }
BUILTIN int sub_group_all(int predicate) { return sub_group_reduce_min(predicate != 0); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
