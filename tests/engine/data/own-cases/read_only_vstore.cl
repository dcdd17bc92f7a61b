// Source and destination are swapped.
kernel void k(global int *out, global int *in) {
  int i = get_global_id(0);
  vstore2(vload2(i, BUG ? out : in), i, BUG ? in : out);  // <- read-only-write
}
