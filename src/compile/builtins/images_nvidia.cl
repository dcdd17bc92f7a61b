// Images for CUDA's driver API: a pointer to the struct below. CUDA fixes a texture object's
// sampler when it is made, while OpenCL chooses one at each read. So texels are fetched by number,
// and the sampler, whose value is its CLK_ bits, is applied here.
typedef const global struct {
  ulong object; // A texture object for reading, or a surface object for writing.
  int size[3];  // An array's length follows the last axis.
  int channel_order;
  int channel_type;
} *Image;

__attribute__((always_inline)) constant void *__translate_sampler_initializer(int bits) {
  return (constant void *)(ulong)bits;
}

HELPER int4 size_of(Image image, Shape shape) { return (int4)(image->size[0], image->size[1], image->size[2], 1); }
HELPER int channel_type_of(Image image) { return image->channel_type; }
HELPER int channel_order_of(Image image) { return image->channel_order; }

// Operands 0 to 3 are the texel, 4 the object, and 5 to 7 the coordinates. PTX puts a layer first.
#define BY_SHAPE(ACCESS)                     \
  if (shape == LINE || shape == BUFFER)      \
    ACCESS("1d", "[%4, {%5}]");              \
  else if (shape == LINES)                   \
    ACCESS("a1d", "[%4, {%6, %5}]");         \
  else if (shape == PLANE)                   \
    ACCESS("2d", "[%4, {%5, %6}]");          \
  else if (shape == PLANES)                  \
    ACCESS("a2d", "[%4, {%7, %5, %6, %6}]"); \
  else                                       \
    ACCESS("3d", "[%4, {%5, %6, %7, %7}]")
#define PLACE "l"(image->object), "r"(at.x), "r"(at.y), "r"(at.z)
#define FETCH(type, geometry, place)                             \
  __asm("tex." geometry ".v4." type ".s32 {%0, %1, %2, %3}, " place ";" \
        : "=r"(red), "=r"(green), "=r"(blue), "=r"(alpha) : PLACE)
#define FETCH_FLOATS(...) FETCH("f32", __VA_ARGS__)
#define FETCH_INTEGERS(...) FETCH("u32", __VA_ARGS__)
#define STORE(geometry, place)                                            \
  __asm volatile("sust.p." geometry ".v4.b32.zero " place ", {%0, %1, %2, %3};" \
                 : : "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w), PLACE)

HELPER float4 with_alpha(Image image, float4 texel, bool integers) {
  texel.w = image->channel_order == CLK_RGBA ? texel.w : integers ? as_float(1) : 1;
  return texel;
}

HELPER float4 fetch(Image image, Shape shape, int4 at, bool integers) {
  uint red, green, blue, alpha;
  // tex.1d with an integer reads only plain memory. A CUDA array of one axis is a plane of one row.
  if (shape == LINE) {
    shape = PLANE;
    at.y = 0;
  }
  if (integers) {
    BY_SHAPE(FETCH_INTEGERS);
  } else {
    BY_SHAPE(FETCH_FLOATS);
  }
  return with_alpha(image, as_float4((uint4)(red, green, blue, alpha)), integers);
}

HELPER void store(Image image, Shape shape, int4 at, float4 texel) {
  uint4 bits = as_uint4(texel);
  BY_SHAPE(STORE);
}

HELPER uint bits_of(sampler_t sampler) { return (ulong)__builtin_astype(sampler, constant void *); }
HELPER uint addressing_of(sampler_t sampler) { return bits_of(sampler) & 14; }

HELPER float4 sample(Image image, Shape shape, sampler_t sampler, int4 at, bool integers) {
  if (addressing_of(sampler) == CLK_ADDRESS_NONE && !is_array(shape))
    return fetch(image, shape, at, integers);
  int4 inside = clamp(at, 0, size_of(image, shape) - 1);
  float4 texel = fetch(image, shape, inside, integers);
  bool on_border = addressing_of(sampler) == CLK_ADDRESS_CLAMP && any(is_axis(shape) & (inside != at));
  return on_border ? with_alpha(image, 0, integers) : texel;
}

HELPER float4 sample(Image image, Shape shape, sampler_t sampler, float4 at, bool integers) {
  int4 size = size_of(image, shape), layer = convert_int4_sat(rint(at));
  bool repeats = addressing_of(sampler) == CLK_ADDRESS_REPEAT;
  if (repeats)
    at -= floor(at);
  else if (addressing_of(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
    at = fabs(at - 2 * rint(at / 2));
  if (bits_of(sampler) & CLK_NORMALIZED_COORDS_TRUE)
    at *= convert_float4(size);

  bool is_linear = !integers && (bits_of(sampler) & CLK_FILTER_LINEAR);
  at -= is_linear ? 0.5f : 0;
  int4 low = convert_int4_sat(floor(at)), high = add_sat(low, (int4)1);
  if (repeats) {
    low = low < 0 ? low + size : low >= size ? low - size : low;
    high = high >= size ? high - size : high;
  }
  if (!is_linear)
    return sample(image, shape, sampler, is_axis(shape) ? low : layer, integers);

  float4 fraction = at - floor(at), sum = 0;
#pragma unroll
  for (int corner = 0; corner < 1 << axes_of(shape); corner++) {
    int4 is_high = (corner & (int4)(1, 2, 4, 8)) != 0;
    float4 weight = is_axis(shape) ? (is_high ? fraction : 1 - fraction) : 1;
    int4 texel = is_axis(shape) ? (is_high ? high : low) : layer;
    sum += weight.x * weight.y * weight.z * sample(image, shape, sampler, texel, false);
  }
  return sum;
}
