// Filters shared by our image kernels.
#define TAPS 3

typedef struct {
  float gain;
  float bias;
} Exposure;

float expose(Exposure exposure, float value) { return value * exposure.gain + exposure.bias; }

float gamma_curve(float value) { return pow(value, 1 / 2.2f); }
