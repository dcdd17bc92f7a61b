// An optional buffer is used without a test.
kernel void k(global int *out, global const int *bias) {
  int i = get_global_id(0);
  out[i] = BUG || bias ? bias[i] : 0;  // <- null-access
}
