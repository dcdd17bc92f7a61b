// A fence orders one work-item's accesses and waits for nobody.
kernel void k(global int *out) {
  local int cells[16];
  int i = get_local_id(0);
  cells[i] = i;
  if (BUG)
    mem_fence(CLK_LOCAL_MEM_FENCE);
  else
    barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = cells[i / 2];  // <- data-race
}
