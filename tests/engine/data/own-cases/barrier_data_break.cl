// Work-items leave a barrier loop when their own value is used up.
kernel void k(global int *out, global const int *in) {
  int left = in[BUG ? get_global_id(0) : get_group_id(0)] + 1, rounds = 0;
  while (true) {
    barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
    rounds++;
    if ((left /= 2) == 0)
      break;
  }
  out[get_global_id(0)] = rounds;
}
