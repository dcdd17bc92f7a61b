typedef struct {
  char small;
  int3 wide;
} Pair;

int twice(int x);

kernel void everything(global int *out, global const int *part, global int *same,
                       read_only image2d_t picture, sampler_t sampler, Pair pair,
                       local int *scratch, global int *nothing) {
  int i = get_global_id(0) - 1;
  scratch[1] = part[i];
  out[i] = scratch[1] * SCALE + BIAS;
  same[2 + i] = twice(pair.small + pair.wide.z);
  out[4 + i] = read_imagei(picture, sampler, (int2)(5 * i, 0)).y;
  out[6 + i] = nothing == 0;
}
