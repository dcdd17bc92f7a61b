// The length of a float4 depends on its fourth lane.
kernel void k(global float *out) {
  float4 v;
  v.xyz = (float3)(2, 3, 6);
  out[get_global_id(0)] = BUG ? dot(v, v) : dot(v.xyz, v.xyz);  // <- uninitialized
}
