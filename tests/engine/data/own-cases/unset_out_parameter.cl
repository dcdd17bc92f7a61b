// A helper sets its result only when it succeeds.
bool hit(int i, int *distance) {
  if (i % 3 == 0)
    return false;
  *distance = i;
  return true;
}
kernel void k(global int *out) {
  int i = get_global_id(0), distance;
  if (hit(i, &distance) || BUG)
    out[i] = distance * 2;  // <- uninitialized
}
