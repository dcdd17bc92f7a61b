// Local memory does not start at zero, also for atomics.
kernel void k(global int *out) {
  local int count;
  if (!BUG && get_local_id(0) == 0)
    count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = count * 2;  // <- uninitialized
}
