kernel void transpose(global float *out, global const float *in, int side) {
  local float tile[32][32];
  const int x = get_local_id(0), y = get_local_id(1);
  const int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
  tile[y][x] = in[(top + y) * side + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * side + top + x] = tile[x][y];
}
