// One work-item writes a byte of the word that its neighbour writes whole.
kernel void k(global int *out) {
  int i = get_global_id(0);
  out[i] = 0x01010101;
  ((global uchar *)(out + i + BUG))[2] = 7;  // <- data-race
}
