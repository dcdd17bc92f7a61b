// A radix sort of each group's keys by their low byte, one bit at a time. Where the device has no
// sub-groups, as Debian's PoCL has none, the group is one and local memory does its scan.
#ifdef cl_khr_subgroups
#define SIZE get_sub_group_size()
#define LANE get_sub_group_local_id()
#define MEET sub_group_barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SIZE get_local_size(0)
#define LANE get_local_id(0)
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#endif

// How many lanes before this one, and how many in all, have the flag.
uint2 count(uint flag, local uint *scratch) {
#ifdef cl_khr_subgroups
  return (uint2)(sub_group_scan_exclusive_add(flag), sub_group_reduce_add(flag));
#else
  uint2 sums = 0;
  scratch[LANE] = flag;
  MEET;
  for (uint other = 0; other < SIZE; other++)
    sums += (uint2)(other < LANE ? scratch[other] : 0, scratch[other]);
  MEET;
  return sums;
#endif
}

kernel void sort(global uint *keys) {
  local uint scratch[32];
  local uint *own = scratch + get_local_id(0) - LANE;
  uint key = keys[get_global_id(0)] * 2654435761u >> 8;
  for (int bit = 0; bit < 8; bit++) {
    uint isZero = ~key >> bit & 1;
    uint2 zeros = count(isZero, own);
    own[isZero ? zeros.x : zeros.y + LANE - zeros.x] = key;
    MEET;
    key = own[LANE];
    MEET;
  }
  keys[get_global_id(0)] = key;
}
