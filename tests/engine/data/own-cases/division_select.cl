// select evaluates both sides; the conditional operator does not.
kernel void k(global int *out) {
  int i = get_global_id(0);
  out[i] = BUG ? select(0, 64 / i, i != 0) : i != 0 ? 64 / i : 0;  // <- division-by-zero
}
