// A digit table is indexed past its terminator.
kernel void k(global int *out) {
  int i = get_global_id(0);
  constant char *digits = "0123456789";
  out[i] = digits[i % (BUG ? 16 : 10)];  // <- out-of-bounds-read
}
