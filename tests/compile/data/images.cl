// Each kernel reads `source` at the places that it is given, and leaves the texels in `texels`.
#define PLACE_1(at) at.x
#define PLACE_2(at) at.xy
#define PLACE_4(at) at

#define READER(shape, lanes, suffix)                                                             \
  kernel void read_##shape##_##suffix(read_only image##shape##_t source, sampler_t sampler,      \
                                      global const float4 *places, global float4 *texels) {      \
    size_t i = get_global_id(0);                                                                 \
    texels[i] = as_float4(read_image##suffix(source, sampler, PLACE_##lanes(places[i])));        \
  }
#define WRITER(shape, lanes, suffix, Texel)                                                      \
  kernel void write_##shape##_##suffix(write_only image##shape##_t target,                       \
                                       global const int4 *places, global const Texel *texels) {  \
    size_t i = get_global_id(0);                                                                 \
    write_image##suffix(target, PLACE_##lanes(places[i]), texels[i]);                            \
  }
#define SHAPE(shape, lanes)                                                      \
  READER(shape, lanes, f) READER(shape, lanes, i) READER(shape, lanes, ui)       \
  WRITER(shape, lanes, f, float4) WRITER(shape, lanes, i, int4) WRITER(shape, lanes, ui, uint4)

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
SHAPE(1d, 1)
SHAPE(1d_array, 2)
SHAPE(2d, 2)
SHAPE(2d_array, 4)
SHAPE(3d, 4)

#define BUFFER_READER(suffix)                                                                    \
  kernel void read_1d_buffer_##suffix(read_only image1d_buffer_t source, global float4 *texels) { \
    int i = get_global_id(0);                                                                    \
    texels[i] = as_float4(read_image##suffix(source, get_image_width(source) - 1 - i));          \
  }
BUFFER_READER(f) BUFFER_READER(i) BUFFER_READER(ui)

kernel void blur(read_only image2d_t source, write_only image2d_t target) {
  const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(target, at, read_imagef(source, edge, at - 1) + read_imagef(source, at) +
                               read_imagef(source, border, at + 1));
}

kernel void describe(read_only image3d_t volume, read_only image2d_array_t planes, global int *out) {
  vstore4(get_image_dim(volume), 0, out);
  out[4] = get_image_array_size(planes);
  out[5] = get_image_height(planes);
  out[6] = get_image_channel_order(planes);
  out[7] = get_image_channel_data_type(volume);
}
