// A barrier does not wait for the other group.
kernel void k(global int *stage, global int *out) {
  int i = get_global_id(0);
  stage[i] = i + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = stage[i ^ (BUG ? 16 : 8)];  // <- data-race
}
