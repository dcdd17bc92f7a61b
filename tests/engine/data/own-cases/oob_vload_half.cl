// Pairs of halves are loaded as if the offset counted single ones.
kernel void k(global float *out, global const half *in) {
  int i = get_global_id(0);
  out[i] = vload_half2(BUG ? i : i / 2, in).y;  // <- out-of-bounds-read
}
