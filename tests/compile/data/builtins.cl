// Calls builtins that libclc lacks for some target.
kernel void version_1_2(global float *f, global double *d, global int *n, local int *tile) {
  int i = get_global_id(0) + get_global_offset(1) + get_work_dim() + get_num_groups(2);
  f[i] = log(f[i]) + sinpi(f[1]) + sqrt(f[2]) + rsqrt(f[3]) + isinf(f[4]);
  d[i] = log(d[i]) + sinpi(d[1]) + sqrt(d[2]) + rsqrt(d[3]) + isinf(d[4]);
  f[5] = native_log(f[5]) + native_exp10(f[6]) + native_powr(f[7], f[8]) + native_tan(f[9]);
  vstore4(native_exp(native_log10(vload4(3, f))), 3, f);
  event_t copied = async_work_group_copy(tile, n, 16, 0);
  wait_group_events(1, &copied);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  n[i] = atomic_cmpxchg(tile, 1, atomic_max(n, 3)) + atomic_dec(tile);
  n[1] = any(vload4(0, n)) + all(vload3(2, n));
  printf("%d %s %v2hlf\n", i, "text", (float2)(f[0], f[1]));
}

#if __OPENCL_C_VERSION__ >= 200
global int total;

kernel void version_3_0(global float *f, global long *n, global atomic_int *counter) {
  size_t i = get_global_linear_id() + get_local_linear_id() + get_enqueued_local_size(0);
  f[i] = sub_group_reduce_max(f[i]) + work_group_scan_exclusive_add(f[1]) + get_sub_group_id();
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
  n[i] = work_group_broadcast(n[i], 3) + sub_group_shuffle_xor(n[1], 1) + work_group_any(i > 5);
  int expected = atomic_load(counter);
  atomic_compare_exchange_strong(counter, &expected, atomic_fetch_add(counter, total));
#ifdef __opencl_c_generic_address_space
  long *somewhere = i % 2 ? n : (long *)&i;
  total = to_global(somewhere) != 0;
#endif
}
#endif
