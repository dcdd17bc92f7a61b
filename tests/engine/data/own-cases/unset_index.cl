// An index comes from the unfilled end of a stack.
kernel void k(global int *out, global const int *in) {
  int stack[4];
  for (int j = 0; j < 3; j++)
    stack[j] = j;
  out[get_global_id(0)] = in[stack[get_global_id(0) % (3 + BUG)] & 3];  // <- uninitialized
}
