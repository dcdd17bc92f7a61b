// A builtin stores its second result one element too far.
kernel void k(global float *out, global float *whole) {
  int i = get_global_id(0);
  out[i] = modf(i * 0.75f, whole + i + BUG);  // <- out-of-bounds-write
}
