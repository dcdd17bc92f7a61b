// A local counter is read while others still add to it.
kernel void k(global int *out) {
  local int count;
  if (get_local_id(0) == 0)
    count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count);
  if (!BUG)
    barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = count;  // <- data-race
}
