// A switch has no case for one value.
kernel void k(global int *out) {
  int i = get_global_id(0), step;
  switch (i % (2 + BUG)) {
  case 0: step = 1; break;
  case 1: step = 2; break;
  }
  if (step > 1)  // <- uninitialized
    out[i] = 5;
}
