// A tile is copied out before everyone has filled it.
kernel void k(global int *out) {
  local int tile[16];
  tile[get_local_id(0)] = get_global_id(0);
  if (!BUG)
    barrier(CLK_LOCAL_MEM_FENCE);
  event_t copied = async_work_group_copy(out + get_group_id(0) * 16, tile, 16, 0);  // <- data-race
  wait_group_events(1, &copied);
}
