// A three-tap blur through a tile in local memory. It has two bugs, which -DFIXED removes.
kernel void blur(global float *out, global const float *in, int count) {
  local float tile[66];
  int i = get_global_id(0), l = get_local_id(0);
  tile[l + 1] = in[i];
  if (l == 0)
    tile[0] = in[max(i - 1, 0)];
#ifdef FIXED
  if (l == 63)
    tile[65] = in[min(i + 1, count - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  if (l == 63)
    tile[65] = in[i + 1];
#endif
  out[i] = (tile[l] + tile[l + 1] + tile[l + 2]) / 3;
}
