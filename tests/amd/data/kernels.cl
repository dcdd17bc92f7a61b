// Kernels that refer to a table, a variable and a function, so that each has something to lose
// when code moves. They use no library function.
__constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
__global int counter = 5;

__attribute__((noinline)) int scramble(int value) { return value * value + primes[value & 7]; }

__kernel void first(__global int *out, int n) { out[n] = primes[n & 7] + counter; }

__kernel __attribute__((reqd_work_group_size(64, 2, 1))) void
second(__global int *out, __local float *shared, float4 scale) {
  volatile __local int tile[96];
  tile[out[0]] = scramble(out[1]);
  shared[0] = scale.w;
  out[2] = tile[out[3]] + counter++;
}

__kernel void third(__global int *out) {
  for (int i = 0; i < out[0]; ++i)
    out[i + 1] += primes[out[i] & 7];
}
