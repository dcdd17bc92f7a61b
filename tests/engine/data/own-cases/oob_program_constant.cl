// A table at program scope has one entry fewer than the mask allows.
constant int weights[7 + !BUG] = {1, 2, 3, 4, 5, 6, 7};
kernel void k(global int *out) {
  int i = get_global_id(0);
  out[i] = weights[i & 7];  // <- out-of-bounds-read
}
