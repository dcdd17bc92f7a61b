// Included by the kernel that pipeline.c generates.
float weigh(float value, int index) {
  float weight = 1.0f / (1 + index);
  float result = value * weight;
  return result;
}
