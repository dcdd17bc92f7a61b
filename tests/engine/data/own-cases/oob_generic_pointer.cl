// A generic pointer keeps the bounds of the private array that it came from.
int sum(const int *values, int count) {
  int total = 0;
  for (int j = 0; j < count; j++)
    total += values[j];  // <- out-of-bounds-read
  return total;
}
kernel void k(global int *out) {
  int values[3] = {1, 2, 3};
  out[get_global_id(0)] = sum(values, 3 + BUG);
}
