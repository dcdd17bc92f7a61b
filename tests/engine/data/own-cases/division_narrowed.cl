// A divisor becomes zero when it is narrowed.
kernel void k(global long *out) {
  int i = get_global_id(0);
  uchar divisor = (i + 1) * 16 + !BUG;
  out[i] = 1000000L / divisor;  // <- division-by-zero
}
