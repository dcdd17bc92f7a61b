// A variable at program scope is shared by all work-items.
global int last;
kernel void k(global int *out) {
  if (BUG || get_global_id(0) == 5)
    last = get_global_id(0) + 1;  // <- data-race
  out[get_global_id(0)] = 1;
}
