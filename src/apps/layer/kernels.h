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

  /// `bytes`, which must have the size of one.
  void *handle() const;
};

struct KernelObject {
  using Handle = cl_kernel;
  static constexpr ObjectType type = ObjectType::Kernel;

  std::string name;
  std::shared_ptr<ProgramObject> program;
  std::vector<KernelArgument> arguments;
  /// Shared virtual memory that it reaches through stored pointers.
  std::vector<std::shared_ptr<MemoryObject>> indirect;
  bool reachesHeap = false;    ///< CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM.
  bool reachesUnknown = false; ///< It was told of memory that the layer does not know.

  /// As it is now, whatever other threads are setting.
  KernelObject copy() const;
  /// The driver runs it as `command`, or if that is null has run it.
  void markOutputsWritten(const CommandPointer &command) const;
  void expectHostWrites(const CommandPointer &command) const;
  /// Whether it and the host can see each other's stores while it runs.
  bool sharesWithHost() const;
  /// A new kernel with the same arguments.
  OwnedKernel instantiate() const;
};

/// An extension has set this argument.
void argumentSetUnseen(cl_kernel handle, cl_uint index);

void hookKernels(cl_icd_dispatch &hooks);

} // namespace kloupe::layer
