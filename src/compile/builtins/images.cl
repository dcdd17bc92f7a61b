// Each image function, in terms of the few that images_amd.cl or images_nvidia.cl defines.
#define RAW(image) __builtin_astype(image, Image)

#define WIDEN(type)                                                  \
  HELPER type##4 widen(type at) { return (type##4)(at, 0, 0, 0); }   \
  HELPER type##4 widen(type##2 at) { return (type##4)(at, 0, 0); }   \
  HELPER type##4 widen(type##4 at) { return at; }
WIDEN(int)
WIDEN(float)

// A texel travels as the bits of a float4.
#define BITS(texel) as_float4(texel)
#define FIRST(texel) (texel).x
#define ALONE(depth) (float4)(depth, 0, 0, 1)
#define COLOURS(FORM, ...)                                            \
  FORM(f, float4, false, BITS, BITS, __VA_ARGS__)                     \
  FORM(h, half4, false, convert_half4, convert_float4, __VA_ARGS__)   \
  FORM(i, int4, true, as_int4, BITS, __VA_ARGS__)                     \
  FORM(ui, uint4, true, as_uint4, BITS, __VA_ARGS__)
#define DEPTHS(FORM, ...) FORM(f, float, false, FIRST, ALONE, __VA_ARGS__)

#define READ(suffix, Texel, integers, unpack, pack, Kind, shape, lanes)  \
  BUILTIN Texel read_image##suffix(Kind image, int##lanes at) {          \
    return unpack(fetch(RAW(image), shape, widen(at), integers));        \
  }
#define SAMPLE_AT(suffix, Texel, integers, unpack, pack, Kind, shape, Coordinates)   \
  BUILTIN Texel read_image##suffix(Kind image, sampler_t sampler, Coordinates at) {  \
    return unpack(sample(RAW(image), shape, sampler, widen(at), integers));          \
  }
#define WRITE(suffix, Texel, integers, unpack, pack, Kind, shape, lanes)       \
  BUILTIN void write_image##suffix(Kind image, int##lanes at, Texel texel) {   \
    store(RAW(image), shape, widen(at), pack(texel));                          \
  }

#define QUERY(result, name, Kind, expression) BUILTIN result get_image_##name(Kind image) { return expression; }
#define LINE_QUERIES(Kind, shape)                                  \
  QUERY(int, width, Kind, size_of(RAW(image), shape).x)            \
  QUERY(int, channel_data_type, Kind, channel_type_of(RAW(image))) \
  QUERY(int, channel_order, Kind, channel_order_of(RAW(image)))
#define BUFFER_QUERIES LINE_QUERIES
#define LINES_QUERIES(Kind, shape) \
  LINE_QUERIES(Kind, shape) QUERY(size_t, array_size, Kind, size_of(RAW(image), shape).y)
#define PLANE_QUERIES(Kind, shape)                       \
  LINE_QUERIES(Kind, shape)                              \
  QUERY(int, height, Kind, size_of(RAW(image), shape).y) \
  QUERY(int2, dim, Kind, size_of(RAW(image), shape).xy)
#define PLANES_QUERIES(Kind, shape) \
  PLANE_QUERIES(Kind, shape) QUERY(size_t, array_size, Kind, size_of(RAW(image), shape).z)
#define VOLUME_QUERIES(Kind, shape)                      \
  LINE_QUERIES(Kind, shape)                              \
  QUERY(int, height, Kind, size_of(RAW(image), shape).y) \
  QUERY(int, depth, Kind, size_of(RAW(image), shape).z)  \
  QUERY(int4, dim, Kind, (int4)(size_of(RAW(image), shape).xyz, 0))

#define READABLE(TEXELS, Kind, shape, lanes) TEXELS(READ, Kind, shape, lanes) shape##_QUERIES(Kind, shape)
#define WRITABLE(TEXELS, Kind, shape, lanes) TEXELS(WRITE, Kind, shape, lanes) shape##_QUERIES(Kind, shape)
#ifdef __opencl_c_read_write_images
#define BOTH(TEXELS, ...) READABLE(TEXELS, __VA_ARGS__) TEXELS(WRITE, __VA_ARGS__)
#else
#define BOTH(...)
#endif

#define IMAGE(TEXELS, Kind, shape, lanes)                \
  READABLE(TEXELS, read_only Kind, shape, lanes)         \
  TEXELS(SAMPLE_AT, read_only Kind, shape, int##lanes)   \
  TEXELS(SAMPLE_AT, read_only Kind, shape, float##lanes) \
  WRITABLE(TEXELS, write_only Kind, shape, lanes)        \
  BOTH(TEXELS, read_write Kind, shape, lanes)

IMAGE(COLOURS, image1d_t, LINE, )
IMAGE(COLOURS, image1d_array_t, LINES, 2)
IMAGE(COLOURS, image2d_t, PLANE, 2)
IMAGE(COLOURS, image2d_array_t, PLANES, 4)
IMAGE(COLOURS, image3d_t, VOLUME, 4)
IMAGE(DEPTHS, image2d_depth_t, PLANE, 2)
IMAGE(DEPTHS, image2d_array_depth_t, PLANES, 4)

READABLE(COLOURS, read_only image1d_buffer_t, BUFFER, )
#ifdef __AMDGCN__ // CUDA has no surface over plain memory.
WRITABLE(COLOURS, write_only image1d_buffer_t, BUFFER, )
BOTH(COLOURS, read_write image1d_buffer_t, BUFFER, )
#endif
