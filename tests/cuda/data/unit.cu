// Linked with bugs.cu by -rdc.
__device__ int triple(int value) { return 3 * value; }
