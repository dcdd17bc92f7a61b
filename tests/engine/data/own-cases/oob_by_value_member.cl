// An array in a by-value argument is read into the next member.
typedef struct { int taps[3]; int scale; } Filter;
kernel void k(global int *out, Filter filter) {
  int i = get_global_id(0);
  out[i] = filter.taps[i % (3 + BUG)] * filter.scale;  // <- out-of-bounds-read
}
