#include "acme_filters.h"

kernel void tonemap(global float *pixels) {
  size_t at = get_global_id(0);
  pixels[at] = gamma_curve(pixels[at]);
}

// The last pixel reads one tap past the end of its input.
kernel void smooth(global const float *input, global float *output, int width) {
  const Exposure exposure = {1.5f, 0.25f};
  int x = get_global_id(0);
  float sum = 0;
#pragma unroll TAPS
  for (int tap = 0; tap < TAPS; ++tap)
    sum += input[clamp(x + tap - 1, 0, width)];
  output[x] = expose(exposure, sum / TAPS);
}
