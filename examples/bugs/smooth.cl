kernel void smooth(global float *data) {
  int i = get_global_id(0);
  if (i > 0)
    data[i] = (data[i - 1] + data[i]) / 2;
}
