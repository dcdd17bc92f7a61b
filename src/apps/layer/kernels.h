// Kernels and the arguments that have been set on them.
#pragma once

#include "layer/memory.h"
#include "layer/programs.h"

namespace kloupe::layer {

struct KernelArgument {
  enum class Kind : uint8_t { Unset, Value, Null, Local, Memory, Sampler, Svm };

  Kind kind = Kind::Unset;
  std::vector<uint8_t> bytes; ///< As clSetKernelArg got them, if it got any.
  size_t localSize = 0;
  std::shared_ptr<MemoryObject> memory; ///< Null for a pointer that clSVMAlloc did not give.
  const void *pointer = nullptr;
  launch::Sampler sampler;
};

struct KernelObject {
  using Handle = cl_kernel;

  std::string name;
  std::shared_ptr<ProgramObject> program;
  std::vector<KernelArgument> arguments;
  /// Shared virtual memory that it reaches through stored pointers.
  std::vector<std::shared_ptr<MemoryObject>> indirect;

  /// As it is now, whatever other threads are setting.
  KernelObject copy() const;
  /// For when the driver runs it.
  void markOutputsWritten() const;
  /// A new kernel with the same arguments.
  OwnedKernel instantiate() const;
};

void hookKernels(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
