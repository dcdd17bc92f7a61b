// The launch has a global offset, which the index includes.
kernel void k(global int *out) {
  out[get_global_id(0) - (BUG ? 0 : get_global_offset(0))] = 1;  // <- out-of-bounds-write
}
