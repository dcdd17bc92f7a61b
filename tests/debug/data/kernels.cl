#include "helpers.h"

enum Mode { SLOW, FAST = 5 };
constant int table[3] = {10, 20, 30};

kernel void walk(global const float4 *in, global float *out, local int *scratch) {
  local int tile[2][4];
  int gid = get_global_id(0); // @first
  int lid = get_local_id(0);
  float4 v = in[gid]; // @load
  float2 half_set;
  half_set.x = 1;
  enum Mode mode = FAST;
  Body body = {v.xyz, {gid, table[1]}};
  // @comment
  Body moved = shift(body, 0.5f); // @call
  int sum = 0;
  for (int i = 0; i < 3; i++) { // @loop
    int square = i * i;         // @square
    if (i == 2)
      break; // @break
    sum += square + gid; // @sum
  }
  scratch[lid] = tile[0][lid] = sum; // @share
  barrier(CLK_LOCAL_MEM_FENCE);      // @barrier
  int next = scratch[(lid + 1) % 4]; // @after
  out[gid] = moved.position.x + next; // @store
  printf("item %d\n", gid);
} // @end

kernel void faulty(global float *out, float divisor) {
  int gid = get_global_id(0);
  float ratio = (gid - 2) / (divisor - gid); // @divide
  out[gid + 1] = ratio; // @overrun
}

kernel void spin(global int *flag) {
  if (get_global_id(0) == 0)
    printf("spinning\n");
  int turns = 0;
  while (flag[0] == 0) ++turns; // @spin
}

kernel void image(global float *pixels) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x != 3 || y != 1)
    pixels[y * 4 + x] = x == 1 && y == 0 ? NAN : x + y;
}
