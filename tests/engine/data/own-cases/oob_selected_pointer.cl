// Of two buffers chosen at run time, one is shorter.
kernel void k(global int *out, global const int *large, global const int *small) {
  int i = get_global_id(0);
  global const int *chosen = i < (BUG ? 12 : 8) ? small : large;
  out[i] = chosen[i];  // <- out-of-bounds-read
}
