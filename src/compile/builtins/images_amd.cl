// Images as ROCm passes them: a pointer to the hardware's descriptor, followed by what the queries
// need. A sampler is a pointer to its descriptor.
typedef constant struct {
  uint8 descriptor;
  uint channel_type; // In HSA's numbering.
  uint channel_order;
  uint width;
} *Image;
typedef constant uint4 *Sampler;

// The fields of a sampler's descriptor.
#define WRAP 0
#define MIRROR 1
#define LAST_TEXEL 2
#define BORDER 6
#define UNNORMALIZED (1u << 15)
#define NO_CUBE_WRAP (1u << 28)
#define EVERY_LEVEL (0xfffu << 12)
#define MAGNIFY_LINEARLY (1u << 20)
#define LINEAR (MAGNIFY_LINEARLY | 1u << 22 | 2u << 24)

#define SAMPLER(mode, scale, filter) \
  (uint4)(mode | mode << 3 | mode << 6 | scale | NO_CUBE_WRAP, EVERY_LEVEL, filter, 0)
#define MODE(mode, filter) SAMPLER(mode, UNNORMALIZED, filter), SAMPLER(mode, 0, filter)
#define FILTER(filter) \
  { MODE(BORDER, filter), MODE(LAST_TEXEL, filter), MODE(BORDER, filter), MODE(WRAP, filter), MODE(MIRROR, filter) }
static constant uint4 samplers[2][10] = {FILTER(0), FILTER(LINEAR)};

__attribute__((always_inline)) Sampler __translate_sampler_initializer(int bits) {
  return &samplers[(bits & CLK_FILTER_LINEAR) != 0][min(bits & 15, 9)];
}

// LLVM's intrinsics start with a mask of channels, and end with two words of flags.
#define INTRINSICS(dimension, load_coordinates, sample_coordinates)                               \
  float4 load_##dimension(int, UNPACK load_coordinates, uint8, int, int)                          \
      __asm("llvm.amdgcn.image.load." #dimension ".v4f32.i32.v8i32");                             \
  void store_##dimension(float4, int, UNPACK load_coordinates, uint8, int, int)                   \
      __asm("llvm.amdgcn.image.store." #dimension ".v4f32.i32.v8i32");                            \
  float4 sample_##dimension(int, UNPACK sample_coordinates, uint8, uint4, bool, int, int)         \
      __asm("llvm.amdgcn.image." SAMPLE "." #dimension ".v4f32.f32.v8i32.v4i32");                 \
  float4 size_##dimension(int, int, uint8, int, int)                                              \
      __asm("llvm.amdgcn.image.getresinfo." #dimension ".v4f32.i32.v8i32");
#ifdef __gfx90a__
#define SAMPLE "sample" // It has no other form.
#else
#define SAMPLE "sample.lz"
#endif
INTRINSICS(1d, (int), (float))
INTRINSICS(1darray, (int, int), (float, float))
INTRINSICS(2d, (int, int), (float, float))
INTRINSICS(2darray, (int, int, int), (float, float, float))
INTRINSICS(3d, (int, int, int), (float, float, float))
float4 load_buffer(uint4, int, int, int, int) __asm("llvm.amdgcn.struct.buffer.load.format.v4f32");
void store_buffer(float4, uint4, int, int, int, int) __asm("llvm.amdgcn.struct.buffer.store.format.v4f32");

#define BY_SHAPE(name, before, ...)                                       \
  (shape == LINE     ? name##_1d(UNPACK before, at.x, __VA_ARGS__)        \
   : shape == LINES  ? name##_1darray(UNPACK before, at.x, at.y, __VA_ARGS__) \
   : shape == PLANE  ? name##_2d(UNPACK before, at.x, at.y, __VA_ARGS__)  \
   : shape == PLANES ? name##_2darray(UNPACK before, at.x, at.y, at.z, __VA_ARGS__) \
                     : name##_3d(UNPACK before, at.x, at.y, at.z, __VA_ARGS__))
#define RGBA 15

HELPER int4 size_of(Image image, Shape shape) {
  if (shape == BUFFER)
    return image->width;
  uint8 descriptor = image->descriptor;
  return as_int4(shape == LINE     ? size_1d(RGBA, 0, descriptor, 0, 0)
                 : shape == LINES  ? size_1darray(RGBA, 0, descriptor, 0, 0)
                 : shape == PLANE  ? size_2d(RGBA, 0, descriptor, 0, 0)
                 : shape == PLANES ? size_2darray(RGBA, 0, descriptor, 0, 0)
                                   : size_3d(RGBA, 0, descriptor, 0, 0));
}

HELPER float4 fetch(Image image, Shape shape, int4 at, bool integers) {
  if (shape == BUFFER)
    return load_buffer(image->descriptor.lo, at.x, 0, 0, 0);
  return BY_SHAPE(load, (RGBA), image->descriptor, 0, 0);
}

HELPER void store(Image image, Shape shape, int4 at, float4 texel) {
  if (shape == BUFFER)
    store_buffer(texel, image->descriptor.lo, at.x, 0, 0, 0);
  else
    BY_SHAPE(store, (texel, RGBA), image->descriptor, 0, 0);
}

HELPER float4 sample(Image image, Shape shape, sampler_t sampler, int4 texel, bool integers) {
  float4 at = convert_float4(texel);
  return BY_SHAPE(sample, (RGBA), image->descriptor, *__builtin_astype(sampler, Sampler), false, 0, 0);
}

HELPER float4 sample(Image image, Shape shape, sampler_t sampler, float4 at, bool integers) {
  uint4 state = *__builtin_astype(sampler, Sampler);
  // The hardware rounds a coordinate to 1/256 of a texel, which could reach the next one.
  if (!(state.z & MAGNIFY_LINEARLY)) {
    float4 scale = state.x & UNNORMALIZED ? 1.0f : convert_float4(size_of(image, shape));
    at = is_axis(shape) ? (floor(at * scale) + 0.5f) / scale : at;
  }
  at = is_axis(shape) ? at : rint(at);
  return BY_SHAPE(sample, (RGBA), image->descriptor, state, false, 0, 0);
}

static constant ushort channel_types[] = {
    CLK_SNORM_INT8,      CLK_SNORM_INT16,     CLK_UNORM_INT8,       CLK_UNORM_INT16,
    CLK_UNORM_INT24,     CLK_UNORM_SHORT_555, CLK_UNORM_SHORT_565,  CLK_UNORM_INT_101010,
    CLK_SIGNED_INT8,     CLK_SIGNED_INT16,    CLK_SIGNED_INT32,     CLK_UNSIGNED_INT8,
    CLK_UNSIGNED_INT16,  CLK_UNSIGNED_INT32,  CLK_HALF_FLOAT,       CLK_FLOAT};
static constant ushort channel_orders[] = {
    CLK_A,    CLK_R,     CLK_Rx,    CLK_RG,    CLK_RGx,       CLK_RA,        CLK_RGB,
    CLK_RGBx, CLK_RGBA,  CLK_BGRA,  CLK_ARGB,  CLK_ABGR,      CLK_sRGB,      CLK_sRGBx,
    CLK_sRGBA, CLK_sBGRA, CLK_INTENSITY, CLK_LUMINANCE, CLK_DEPTH, CLK_DEPTH_STENCIL};

HELPER int channel_type_of(Image image) { return channel_types[image->channel_type]; }
HELPER int channel_order_of(Image image) { return channel_orders[image->channel_order]; }
