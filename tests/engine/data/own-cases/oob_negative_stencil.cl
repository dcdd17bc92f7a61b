// A three-point stencil forgets the left edge.
kernel void k(global int *out, global const int *in) {
  int i = get_global_id(0);
  int left = in[BUG ? i - 1 : max(i - 1, 0)];  // <- out-of-bounds-read
  out[i] = left + in[i];
}
