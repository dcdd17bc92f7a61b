kernel void transpose(global float *out, global const float *in, int side) {
  const int x = get_global_id(0), y = get_global_id(1);
  out[x * side + y] = in[y * side + x];
}
