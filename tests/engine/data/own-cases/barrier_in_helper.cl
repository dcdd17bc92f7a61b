// A helper with a barrier is called under a condition on the work-item.
void meet(void) {
  barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
}
kernel void k(global int *out) {
  if ((BUG ? get_local_id(0) : get_group_id(0)) % 2 == 0)
    meet();
  out[get_global_id(0)] = 1;
}
