// Each group has its own local memory, and only the first fills it.
kernel void k(global int *out) {
  local int table[16];
  if (!BUG || get_group_id(0) == 0)
    table[get_local_id(0)] = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = table[15 - get_local_id(0)] + 1;  // <- uninitialized
}
