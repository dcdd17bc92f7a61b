// An address is moved as an integer.
kernel void k(global int *out, global const int *in) {
  int i = get_global_id(0);
  uintptr_t address = (uintptr_t)in + (i + BUG) * sizeof(int);
  out[i] = *(global const int *)address;  // <- out-of-bounds-read
}
