// Scales each row of a matrix to unit length. One work-group takes one row.
#define GROUP 256

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void row_norm(global float *matrix, int width) {
  local float partial[GROUP];
  int id = get_local_id(0);
  global float *row = matrix + get_group_id(0) * width;

  float sum = 0;
  for (int i = id; i < width; i += GROUP)
    sum += row[i] * row[i];
  partial[id] = sum;

  #pragma unroll 1
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < step)
      partial[id] += partial[id + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  float scale = native_rsqrt(partial[0]);
  for (int i = id; i < width; i += GROUP)
    row[i] *= scale;
}
