// Thirty integers are read four at a time.
kernel void k(global int *out, global const int *in) {
  int i = get_global_id(0);
  int4 four = ((global const int4 *)in)[i % (7 + BUG)];  // <- out-of-bounds-read
  out[i] = four.x + four.w;
}
