// A histogram is counted without atomics.
kernel void k(global int *bins, global const int *in) {
  int bin = in[get_global_id(0)] % 4;
#if BUG
  bins[bin]++;  // <- data-race
#else
  atomic_inc(bins + bin);
#endif
}
