// Each work-item stores four values at a stride of three.
kernel void k(global int *out) {
  int i = get_global_id(0);
  vstore4((int4)(i), 0, out + i * (4 - BUG));  // <- data-race
}
