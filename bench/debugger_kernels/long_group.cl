// One group whose work-items each run a long loop, with no barrier to stop at.
kernel void long_group(global uint *out) {
  uint id = get_global_id(0), x = id;
  for (int i = 0; i < STEPS; i++) {
    x = x * 1664525u + 1013904223u;
    out[id] ^= x;
  }
  out[id] += 1;
  out[id] += 2;
}
