// An asynchronous copy is longer than its destination.
kernel void k(global int *out, global const int *in) {
  local int tile[16];
  event_t copied = async_work_group_copy(tile, in, 16 + BUG, 0);  // <- out-of-bounds-write
  wait_group_events(1, &copied);
  out[get_global_id(0)] = tile[get_local_id(0)];
}
