// An atomic is a write, also when it changes nothing.
kernel void k(global int *out, global int *limit) {
  atomic_max(out, BUG ? atomic_add(limit, 0) : *limit);  // <- read-only-write
}
