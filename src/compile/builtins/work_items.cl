// Work-item functions, barriers and fences. libclc's amdgcn versions read Mesa's hidden arguments,
// which a code object for ROCm does not have, and its nvptx set is incomplete.
#define BY_DIMENSION(prefix, otherwise) \
  (dimension == 0 ? prefix##x() : dimension == 1 ? prefix##y() : dimension == 2 ? prefix##z() : otherwise)

#ifdef __AMDGCN__

// The hidden kernel arguments of code object version 5 and later.
typedef struct {
  uint whole_groups[3];
  ushort group_size[3];
  ushort remainder[3];
  ulong reserved[2];
  ulong global_offset[3];
  ushort dimensions;
  global uint *printf_buffer;
} Hidden;
#define HIDDEN ((constant Hidden *)__builtin_amdgcn_implicitarg_ptr())

BUILTIN uint get_work_dim(void) { return HIDDEN->dimensions; }
BUILTIN size_t get_local_id(uint dimension) { return BY_DIMENSION(__builtin_amdgcn_workitem_id_, 0); }
BUILTIN size_t get_group_id(uint dimension) { return BY_DIMENSION(__builtin_amdgcn_workgroup_id_, 0); }
BUILTIN size_t get_global_offset(uint dimension) { return dimension < 3 ? HIDDEN->global_offset[dimension] : 0; }
BUILTIN size_t get_enqueued_local_size(uint dimension) { return dimension < 3 ? HIDDEN->group_size[dimension] : 1; }
BUILTIN size_t get_global_id(uint dimension) {
  return get_group_id(dimension) * get_enqueued_local_size(dimension) + get_local_id(dimension) +
         get_global_offset(dimension);
}

BUILTIN size_t get_local_size(uint dimension) {
  if (dimension >= 3)
    return 1;
  ushort whole = HIDDEN->group_size[dimension], last = HIDDEN->remainder[dimension];
  return (uint)get_group_id(dimension) < HIDDEN->whole_groups[dimension] ? whole : last;
}

BUILTIN size_t get_num_groups(uint dimension) {
  return dimension < 3 ? HIDDEN->whole_groups[dimension] + (HIDDEN->remainder[dimension] != 0) : 1;
}

BUILTIN size_t get_global_size(uint dimension) {
  if (dimension >= 3)
    return 1;
  return HIDDEN->whole_groups[dimension] * HIDDEN->group_size[dimension] + HIDDEN->remainder[dimension];
}

// LLVM turns printf into this call and stores. The buffer starts with its used and total bytes.
global char *__printf_alloc(uint bytes) {
  global uint *header = HIDDEN->printf_buffer;
  uint used = __scoped_atomic_load_n(header, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  do {
    if (8 + used + bytes > header[1])
      return 0;
  } while (!__scoped_atomic_compare_exchange_n(header, &used, used + bytes, false, __ATOMIC_RELAXED,
                                               __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE));
  return (global char *)header + 8 + used;
}

#define FENCE_IN(order, scope)                       \
  do {                                               \
    if (flags == CLK_LOCAL_MEM_FENCE)                \
      __builtin_amdgcn_fence(order, scope, "local"); \
    else if (flags != 0)                             \
      __builtin_amdgcn_fence(order, scope);          \
  } while (0)
#define FENCE(order)                                 \
  do {                                               \
    if (scope == __OPENCL_MEMORY_SCOPE_SUB_GROUP)    \
      FENCE_IN(order, "wavefront");                  \
    else if (scope == memory_scope_work_group)       \
      FENCE_IN(order, "workgroup");                  \
    else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE)  \
      FENCE_IN(order, "agent");                      \
    else if (scope != memory_scope_work_item)        \
      FENCE_IN(order, "");                           \
  } while (0)

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (order == __ATOMIC_ACQUIRE)
    FENCE(__ATOMIC_ACQUIRE);
  else if (order == __ATOMIC_RELEASE)
    FENCE(__ATOMIC_RELEASE);
  else if (order == __ATOMIC_ACQ_REL)
    FENCE(__ATOMIC_ACQ_REL);
  else if (order == __ATOMIC_SEQ_CST)
    FENCE(__ATOMIC_SEQ_CST);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  FENCE(__ATOMIC_RELEASE);
  __builtin_amdgcn_s_barrier();
  FENCE(__ATOMIC_ACQUIRE);
}

#else

// A PTX launch has no partial groups. NVIDIA's OpenCL driver puts the offset and the number of
// dimensions in registers of the environment, which CUDA leaves zero. It splits a launch with more
// than 65535 groups along y or z. Each part is then told its first group, an offset that includes
// the groups before it, and the number of all groups.
#define ENVIRONMENT(name, number) uint name(void) __asm("llvm.nvvm.read.ptx.sreg.envreg" #number);
ENVIRONMENT(first_group_y, 1) ENVIRONMENT(first_group_z, 2)
ENVIRONMENT(offset_x, 3) ENVIRONMENT(offset_y, 4) ENVIRONMENT(offset_z, 5)
ENVIRONMENT(all_groups_y, 7) ENVIRONMENT(all_groups_z, 8) ENVIRONMENT(dimensions, 9)

HELPER uint block_of(uint dimension) { return BY_DIMENSION(__nvvm_read_ptx_sreg_ctaid_, 0); }
HELPER uint blocks_of(uint dimension) { return BY_DIMENSION(__nvvm_read_ptx_sreg_nctaid_, 1); }
HELPER uint offset_of_part(uint dimension) { return BY_DIMENSION(offset_, 0); }

BUILTIN size_t get_num_groups(uint dimension) {
  uint all = dimension == 1 ? all_groups_y() : dimension == 2 ? all_groups_z() : 0;
  return all > blocks_of(dimension) ? all : blocks_of(dimension);
}
// In a cooperative launch of CUDA, these two registers hold an address.
HELPER uint first_group(uint dimension) {
  return get_num_groups(dimension) == blocks_of(dimension) ? 0 : dimension == 1 ? first_group_y() : first_group_z();
}
BUILTIN size_t get_local_id(uint dimension) { return (uint)BY_DIMENSION(__nvvm_read_ptx_sreg_tid_, 0); }
BUILTIN size_t get_group_id(uint dimension) { return first_group(dimension) + block_of(dimension); }
BUILTIN size_t get_local_size(uint dimension) { return (uint)BY_DIMENSION(__nvvm_read_ptx_sreg_ntid_, 1); }
BUILTIN size_t get_global_offset(uint dimension) {
  return offset_of_part(dimension) - first_group(dimension) * (uint)get_local_size(dimension);
}
BUILTIN size_t get_global_id(uint dimension) {
  return block_of(dimension) * get_local_size(dimension) + get_local_id(dimension) + offset_of_part(dimension);
}
BUILTIN size_t get_enqueued_local_size(uint dimension) { return get_local_size(dimension); }
BUILTIN size_t get_global_size(uint dimension) { return get_num_groups(dimension) * get_local_size(dimension); }
BUILTIN uint get_work_dim(void) { return dimensions() ?: get_global_size(2) > 1 ? 3 : get_global_size(1) > 1 ? 2 : 1; }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (flags == 0 || order == memory_order_relaxed || scope == memory_scope_work_item)
    return;
  if (scope == __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES)
    __nvvm_membar_sys();
  else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE)
    __nvvm_membar_gl();
  else
    __nvvm_membar_cta();
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (scope != memory_scope_work_group)
    atomic_work_item_fence(flags, __ATOMIC_ACQ_REL, scope);
  __nvvm_bar_sync(0);
}

#endif

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

BUILTIN size_t get_global_linear_id(void) {
  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  return ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + y) * get_global_size(0) + x;
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { work_group_barrier(flags, memory_scope_work_group); }
BUILTIN void barrier(cl_mem_fence_flags flags) { work_group_barrier(flags); }

// Kernels from before OpenCL 2.0 count on these to order global memory between groups.
#define LEGACY_FENCE(name, order)                                                          \
  BUILTIN void name(cl_mem_fence_flags flags) {                                            \
    atomic_work_item_fence(flags, order,                                                   \
                           flags & CLK_GLOBAL_MEM_FENCE ? __OPENCL_MEMORY_SCOPE_DEVICE     \
                                                        : memory_scope_work_group);        \
  }
LEGACY_FENCE(mem_fence, __ATOMIC_ACQ_REL)
LEGACY_FENCE(read_mem_fence, __ATOMIC_ACQUIRE)
LEGACY_FENCE(write_mem_fence, __ATOMIC_RELEASE)

// libclc has only the form for a generic pointer. Its copies are done when they return.
BUILTIN void wait_group_events(int count, private event_t *events) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
