#include "layer/kernels.h"

#include "layer/argument_rules.h"
#include "layer/mirror.h"

#include <algorithm>
#include <span>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using Kind = KernelArgument::Kind;

void trackKernel(cl_kernel handle) {
  KernelObject kernel;
  kernel.name = queryText(driver.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  kernel.program = Table<ProgramObject>::find(
      query<cl_program>(driver.clGetKernelInfo, handle, CL_KERNEL_PROGRAM));
  kernel.arguments.resize(query<cl_uint>(driver.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS));
  Table<KernelObject>::add(handle, std::move(kernel));
}

void trackClone(cl_kernel clone, cl_kernel original, cl_int * /*error*/) {
  if (const auto kernel = Table<KernelObject>::find(original))
    Table<KernelObject>::add(clone, kernel->copy());
}

cl_int createKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                              cl_uint *countReturned) {
  cl_uint own = 0;
  cl_uint *count = countReturned ? countReturned : &own;
  const cl_int code = driver.clCreateKernelsInProgram(program, room, kernels, count);
  if (code == CL_SUCCESS && kernels)
    for (cl_kernel kernel : std::span(kernels, std::min(room, *count)))
      trackKernel(kernel);
  return code;
}

/// With no value, a pointer's size means a null buffer or that much local memory. Only the latter
/// may have another size.
bool isLocalParameter(cl_kernel kernel, cl_uint index, size_t size) {
  if (size != sizeof(cl_mem))
    return true;
  if (const auto space = query<cl_kernel_arg_address_qualifier>(
          driver.clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER))
    return space == CL_KERNEL_ARG_ADDRESS_LOCAL;
  const bool local = driver.clSetKernelArg(kernel, index, 2 * size, nullptr) == CL_SUCCESS;
  driver.clSetKernelArg(kernel, index, size, nullptr);
  return local;
}

/// A value that equals a live handle is taken for that handle.
void recognizeHandle(KernelArgument &argument) {
  void *handle = argument.handle();
  argument.memory = Table<MemoryObject>::find(static_cast<cl_mem>(handle));
  if (argument.memory) {
    argument.kind = Kind::Memory;
  } else if (const auto sampler = Table<SamplerObject>::find(static_cast<cl_sampler>(handle))) {
    argument.kind = Kind::Sampler;
    argument.sampler = sampler->sampler;
  }
}

void argumentSet(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  const bool local = !value && isLocalParameter(handle, index, size);
  const StateLock lock;
  const auto kernel = Table<KernelObject>::find(handle);
  if (!kernel || index >= kernel->arguments.size())
    return;
  KernelArgument &argument = kernel->arguments[index];
  argument.memory.reset();
  if (!value) {
    argument.kind = local ? Kind::Local : Kind::Null;
    argument.localSize = size;
    return;
  }
  argument.kind = Kind::Value;
  argument.bytes.assign(static_cast<const uint8_t *>(value),
                        static_cast<const uint8_t *>(value) + size);
  if (size == sizeof(cl_mem))
    recognizeHandle(argument);
}

cl_int setKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  void *object = nullptr;
  if (value && size == sizeof object && wishes().rules)
    std::memcpy(static_cast<void *>(&object), value, size);
  if (const auto kernel = object ? Table<KernelObject>::find(handle) : nullptr)
    checkNewArgument(*kernel, index, object);
  const cl_int code = driver.clSetKernelArg(handle, index, size, value);
  if (code == CL_SUCCESS)
    argumentSet(handle, index, size, value);
  return code;
}

void svmArgumentSet(cl_kernel handle, cl_uint index, const void *pointer) {
  const StateLock lock;
  if (const auto kernel = Table<KernelObject>::find(handle);
      kernel && index < kernel->arguments.size())
    kernel->arguments[index] = {
        .kind = pointer ? Kind::Svm : Kind::Null, .memory = findSvm(pointer), .pointer = pointer};
}

void executionInfoSet(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value) {
  const StateLock lock;
  const auto kernel = Table<KernelObject>::find(handle);
  if (!kernel)
    return;
  if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM) {
    kernel->reachesHeap = *static_cast<const cl_bool *>(value) != CL_FALSE;
  } else if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
    kernel->indirect.clear();
    for (const void *pointer :
         std::span(static_cast<const void *const *>(value), size / sizeof(void *)))
      if (auto allocation = findSvm(pointer))
        kernel->indirect.push_back(std::move(allocation));
      else
        kernel->reachesUnknown |= pointer != nullptr;
  } else { // An extension's list of pointers, or its leave to follow any.
    kernel->reachesUnknown |=
        std::ranges::any_of(std::span(static_cast<const uint8_t *>(value), size),
                            [](uint8_t byte) { return byte != 0; });
  }
}

cl_int setArgument(cl_kernel kernel, cl_uint index, const KernelArgument &argument) {
  switch (argument.kind) {
  case Kind::Svm:
    return driver.clSetKernelArgSVMPointer(kernel, index, argument.pointer);
  case Kind::Null:
    return driver.clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr);
  case Kind::Local:
    return driver.clSetKernelArg(kernel, index, argument.localSize, nullptr);
  default:
    return driver.clSetKernelArg(kernel, index, argument.bytes.size(), argument.bytes.data());
  }
}

template <typename Visit> void forEachObject(const KernelObject &kernel, Visit visit) {
  for (const KernelArgument &argument : kernel.arguments)
    if (argument.memory)
      visit(*argument.memory);
  for (const auto &allocation : kernel.indirect)
    visit(*allocation);
}

} // namespace

void *KernelArgument::handle() const {
  void *value = nullptr;
  std::memcpy(static_cast<void *>(&value), bytes.data(), sizeof value);
  return value;
}

void argumentSetUnseen(cl_kernel handle, cl_uint index) {
  const StateLock lock;
  if (const auto kernel = Table<KernelObject>::find(handle);
      kernel && index < kernel->arguments.size())
    kernel->arguments[index] = {};
}

KernelObject KernelObject::copy() const {
  const StateLock lock;
  return *this;
}

/// Also a buffer that was created read-only: drivers let kernels fill those.
void KernelObject::markOutputsWritten(const CommandPointer &command) const {
  const StateLock lock;
  forEachObject(*this, [&](const MemoryObject &object) {
    object.markWritten();
    noteWrite(*object.storage, command, setOf(object.range));
  });
}

void KernelObject::expectHostWrites(const CommandPointer &command) const {
  Breaches breaches;
  {
    const StateLock lock;
    forEachObject(*this,
                  [&](const MemoryObject &object) { object.expectHostWrite(command, breaches); });
  }
  report(std::move(breaches));
}

bool KernelObject::sharesWithHost() const {
  const StateLock lock;
  return reachesHeap || reachesUnknown || !indirect.empty() ||
         std::ranges::any_of(arguments, [](const KernelArgument &argument) {
           return argument.kind == Kind::Unset || argument.kind == Kind::Svm ||
                  (argument.memory && argument.memory->storage->changesUnseen);
         });
}

OwnedKernel KernelObject::instantiate() const {
  cl_int code = CL_SUCCESS;
  OwnedKernel kernel(driver.clCreateKernel(program->handle, name.c_str(), &code));
  require(code, "clCreateKernel");
  for (cl_uint index = 0; index < arguments.size(); ++index)
    require(setArgument(kernel.get(), index, arguments[index]), "clSetKernelArg");
  std::vector<void *> pointers;
  pointers.reserve(indirect.size());
  for (const auto &allocation : indirect)
    pointers.push_back(allocation->svm);
  if (!pointers.empty())
    require(driver.clSetKernelExecInfo(kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                       pointers.size() * sizeof(void *),
                                       static_cast<void *>(pointers.data())),
            "clSetKernelExecInfo");
  return kernel;
}

void hookKernels(cl_icd_dispatch &hooks) {
  observe<&Slots::clCreateKernel, trackKernel>(hooks);
  observe<&Slots::clCloneKernel, trackClone>(hooks);
  hooks.clCreateKernelsInProgram = createKernelsInProgram;
  Table<KernelObject>::countReferences<&Slots::clRetainKernel, &Slots::clReleaseKernel>(hooks);
  hooks.clSetKernelArg = setKernelArg;
  observe<&Slots::clSetKernelArgSVMPointer, svmArgumentSet>(hooks);
  observe<&Slots::clSetKernelExecInfo, executionInfoSet>(hooks);
}

} // namespace kloupe::layer
