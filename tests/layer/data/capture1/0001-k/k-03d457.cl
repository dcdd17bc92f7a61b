kernel void k(write_only image2d_t out, read_only image2d_t in, sampler_t s) {
  int2 p = (int2)(get_global_id(0), 1);
  write_imagef(out, p, read_imagef(in, s, (float2)(p.x + 1, 0.5f)));
}