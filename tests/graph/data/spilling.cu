// Too many values for the registers that it may have, and an array that is indexed at run time.
template <int count, bool wide>
__global__ void __launch_bounds__(1024, 2) horner(const float *in, float *out, int n) {
  float terms[count], table[80];
  for (int i = 0; i < n; ++i)
    table[i] = in[i];
#pragma unroll
  for (int i = 0; i < count; ++i)
    terms[i] = in[threadIdx.x + i * n];
  float x = out[threadIdx.x];
  for (int k = 0; k < n; ++k) {
    float sum = table[k];
#pragma unroll
    for (int i = 0; i < count; ++i)
      sum = sum * x + terms[i]; // reloads
    x = sum;
  }
  out[threadIdx.x] = x;
}

__global__ void tiled(float *out) {
  __shared__ float tile[10000];
  tile[threadIdx.x] = *out;
  __syncthreads();
  *out = tile[5]; // last
}

int main() {
  horner<48, true><<<1, 1>>>(nullptr, nullptr, 1);
  horner<2, false><<<1, 1>>>(nullptr, nullptr, 1);
  tiled<<<1, 1>>>(nullptr);
}
