// A sum starts from whatever was there.
kernel void k(global float *out, global const float *in) {
  float sum;
  if (!BUG)
    sum = 0;
  for (int j = 0; j < 8; j++)
    sum += in[j];
  out[get_global_id(0)] = sum;  // <- uninitialized
}
