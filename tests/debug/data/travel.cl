typedef struct { float4 v; int n; } Pair;

uint scramble(uint x) { return x * 1664525u + 1013904223u; }
float weigh(global const float *from, const Pair *pair, int at) { return from[at] * pair->n; }
Pair doubled(Pair pair) { pair.v *= 2; pair.n *= 2; return pair; }
int own_id(void) { return get_global_id(0); }

kernel void calls(global const float *in, global float *out) {
  Pair pair = {(float4)(1, 2, 3, 4), 10};
  float sum = weigh(in, &pair, own_id()); // @calls
  out[own_id()] = sum + doubled(pair).n + in[3]; // @reads
}

kernel void long_loops(global uint *out) {
  local uint shared[4];
  uint id = get_local_id(0), x = id;
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 20000; i++) {
      x = scramble(x); // @scramble
      out[id] ^= x; // @mix
    }
    shared[id] = x; // @give
    barrier(CLK_LOCAL_MEM_FENCE);
    x = shared[(id + 1) % 4]; // @take
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[id] += 1; // @last
}

// Each group waits for the next.
kernel void relay(global int *flags, global int *out) {
  local int passed;
  int group = get_group_id(0);
  int mine = 10 * group + get_local_id(0); // @mine
  if (get_local_id(0) == 0) {
    int seen = 1;
    if (group < 2)
      while ((seen = atomic_add(&flags[group + 1], 0)) == 0) // @wait
        ;
    passed = seen; // @passed
    atomic_xchg(&flags[group], seen + 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = mine + 100 * passed; // @result
}

kernel void pictures(read_only image2d_t in, write_only image2d_t out) {
  sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
  float4 pixel = read_imagef(in, linear, (float2)(1, 0.5f));
  write_imagef(out, (int2)(1, 0), pixel); // @pixel
}
