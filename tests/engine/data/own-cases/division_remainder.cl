// The first work-item takes a remainder by its own number.
kernel void k(global int *out) {
  uint i = get_global_id(0);
  out[i] = 100u % (i + !BUG);  // <- division-by-zero
}
