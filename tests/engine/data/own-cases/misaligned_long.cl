// A long is read from an odd element of an int buffer.
kernel void k(global long *out, global const int *in) {
  int i = get_global_id(0);
  out[i] = *(global const long *)(in + 2 * i + BUG);  // <- misaligned
}
