kernel void add(global int *out, global const int *in, int n) { size_t i = get_global_id(0); out[i] = in[i] + n; }
kernel void use(global int *out, global const int *in, int n) {
  size_t i = get_global_id(0);
  if (in[i] > n) out[i] = 1;
}
kernel void spin(volatile global int *out, global const int *in, int n) { while (out[0] != n) {} }
