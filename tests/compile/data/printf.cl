// A printf that is not in the last function, and a kernel with more local memory than GPUs have.
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__attribute__((noinline)) float square(float x) { return x * x; }

kernel void prints(global float *p, constant float *c, local int *l) {
  local int z[4];
  z[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  p[0] = square(p[1]) + fib(p[2]) + c[z[1]] + l[0];
  printf("%d\n", z[2]);
}

kernel void big(global float *p) {
  local float t[20000];
  t[get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  *p = t[(int)*p];
}
