// A work-group collective is a barrier too.
kernel void k(global int *out) {
  int i = get_local_id(0), sum = 0;
  if (!BUG || i < 8)
    sum = work_group_reduce_add(i);  // <- barrier-divergence
  out[get_global_id(0)] = sum;
}
