// An atomic is aimed between two counters.
kernel void k(global int *counters) {
  atomic_inc((global int *)((global char *)counters + (BUG ? 2 : 4)));  // <- misaligned
}
