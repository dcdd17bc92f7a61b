int twice(int value) {
  return 2 * value; // twice
}

kernel void flow(global int *out) {
  const int i = get_global_id(0); // entry
  int sum = 0;
  for (int k = 0; k < i % 4; ++k) // loop
    sum += out[64 + k]; // body
  if (i % 2 == 0) // parity
    sum = twice(sum); // even
  else
    sum = twice(sum + 1); // odd
  if (i < 0)
    sum = 7; // never
  switch (i / 16) { // switch
  case 0:
    sum += 2; // first
    break;
  case 1:
  case 2:
    sum += 1; // cases
  }
  barrier(CLK_GLOBAL_MEM_FENCE); // barrier
  out[i] = sum; // together
}

kernel void turns(global int *out) {
  const int i = get_global_id(0);
  for (int k = 0; k < 4; ++k) {
    if (i % 4 != k)
      continue;
    out[i] = k; // turn
  }
  for (int k = 0; k < 3000 + i % 2; ++k)
    out[64 + i] = k; // long
}

kernel void again(global int *out) {
  const int i = get_global_id(0);
  const bool third = i % 3 == 0;
  if (third)
    out[i] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (third)
    out[64 + i] = 2;
  out[128 + i] = 3;
  if (third)
    out[192 + i] = 4;
  for (int k = 0; k < 8; ++k) {
    if (k == i % 5) {
      out[256 + i * k] = 5;
      break;
    }
  }
}

typedef struct { float x, y, z; } Point;

kernel void memory(global int *out) {
  local int shared[64][32];
  const int i = get_global_id(0);
  global float *numbers = (global float *)out + 128;
  global float4 *vectors = (global float4 *)numbers;
  shared[i][0] = i; // column
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = shared[5][0]; // broadcast
  sum += numbers[i + 1]; // misaligned
  sum += ((global Point *)numbers)[i].y; // field
  sum += vectors[i].z; // lane
  const float4 whole = vectors[i] * sum; // vector
  const float4 loose = vload4(i, numbers); // unaligned
  sum = fma(whole.x, loose.y, sqrt(sum)); // math
  atomic_add(&out[i % 2], (int)sum); // atomic
}
