// A countdown with an unsigned index steps past zero.
kernel void k(global int *out, global const int *in) {
  uint sum = 0, steps = 0;
  for (uint j = 3; BUG ? steps < 5 : j < 4; j--, steps++)
    sum += in[j];  // <- out-of-bounds-read
  out[get_global_id(0)] = sum;
}
