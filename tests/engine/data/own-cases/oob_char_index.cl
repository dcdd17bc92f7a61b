// A signed char above 127 indexes before the table.
kernel void k(global int *out, global const int *table) {
  int i = get_global_id(0);
  char code = i * 8;
  out[i] = table[BUG ? code : (uchar)code];  // <- out-of-bounds-read
}
