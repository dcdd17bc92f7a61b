// Both branches reach the same barrier, but through different calls.
int meet(int value) {
  barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
  return value;
}
kernel void k(global int *out) {
  if ((BUG ? get_local_id(0) : get_group_id(0)) < 1)
    out[get_global_id(0)] = meet(1);
  else
    out[get_global_id(0)] = meet(2);
}
