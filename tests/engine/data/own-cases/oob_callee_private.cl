// A helper is told a greater length than its caller's array has.
void fill(int *values, int count) {
  for (int j = 0; j < count; j++)
    values[j] = j;  // <- out-of-bounds-write
}
kernel void k(global int *out) {
  int values[6];
  fill(values, 6 + BUG);
  out[get_global_id(0)] = values[get_global_id(0) % 6];
}
