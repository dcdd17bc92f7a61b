// A tile is refilled while others still read it.
kernel void k(global int *out, global const int *in) {
  local int tile[16];
  int i = get_local_id(0), sum = 0;
  for (int round = 0; round < 4; round++) {
    tile[i] = in[round * 16 + i];  // <- data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[15 - i];
    if (!BUG)
      barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = sum;
}
