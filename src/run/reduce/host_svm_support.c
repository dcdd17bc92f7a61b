
/* Shared virtual memory, which needs OpenCL 2.0. */

unsigned char *makeShared(size_t size) {
  void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
  check(memory ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "clSVMAlloc");
  return (unsigned char *)memory;
}

void copyShared(void *to, const void *from, size_t size) {
  CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, NULL, NULL));
}

void writeSharedRuns(unsigned char *memory, const size_t *runs, size_t count,
                     const unsigned char *data) {
  size_t at;
  for (at = 0; at < count; data += runs[at + 1], at += 2)
    copyShared(memory + runs[at], data, runs[at + 1]);
}

void writePointer(void *place, void *pointer) { copyShared(place, &pointer, sizeof pointer); }

void shareWithKernel(void *memory) {
  static void **shared;
  static size_t count;
  shared = (void **)realloc(shared, ++count * sizeof *shared);
  check(shared ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "realloc");
  shared[count - 1] = memory;
  CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof *shared, shared));
}

void saveShared(const char *path, const void *memory, size_t size) {
  unsigned char *bytes = zeros(size);
  copyShared(bytes, memory, size);
  saveBytes(path, bytes, size);
  free(bytes);
}
