// A shift in place reads what a neighbour overwrites.
kernel void k(global int *data, global int *out) {
  int i = get_global_id(0);
  (BUG ? data : out)[i] = data[i + 1];  // <- data-race
}
