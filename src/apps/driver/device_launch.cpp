#include "driver/device_launch.h"

#include "driver/build.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::driver {
namespace {

using launch::query;
using launch::queryText;

constexpr std::array<size_t, 3> origin{};

template <typename Handle> cl_int setHandle(cl_kernel kernel, cl_uint index, Handle handle) {
  return clSetKernelArg(kernel, index, sizeof(Handle), static_cast<const void *>(&handle));
}

} // namespace

DeviceLaunch::DeviceLaunch(const Device &target, const launch::Launch &subject)
    : device(target), launch(subject), program(buildProgram(target, *subject.program)) {
  kernel = create(fmt::format("finding the kernel '{}' (the program has {})", launch.kernel,
                              queryText(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES)),
                  clReleaseKernel, clCreateKernel, program.get(), launch.kernel.c_str());
  const auto parameters = query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  if (parameters != launch.arguments.size())
    fail("{} takes {}, but the launch gives {}", launch.kernel, counted(parameters, "argument"),
         launch.arguments.size());
  std::vector<void *> shared;
  for (size_t index = 0; index < launch.memory.size(); ++index)
    if (const Allocation &allocation = allocations.emplace_back(allocate(index)); allocation.svm)
      shared.push_back(allocation.svm.get());
  for (cl_uint index = 0; index < parameters; ++index)
    withContext(fmt::format("argument {} of {}", index, launch.kernel),
                [&] { require(setArgument(index), "setting it"); });
  if (!shared.empty())
    require(clSetKernelExecInfo(kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                shared.size() * sizeof(void *), static_cast<void *>(shared.data())),
            "clSetKernelExecInfo");
}

DeviceLaunch::Allocation DeviceLaunch::allocate(size_t index) const {
  const size_t size = launch.memory[index].bytes.size();
  if (launch.memory[index].svmAddress != 0) {
    auto *pointer =
        static_cast<uint8_t *>(clSVMAlloc(device.context.get(), CL_MEM_READ_WRITE, size, 0));
    if (!pointer)
      fail("{} cannot allocate {} bytes of shared virtual memory", device.name, size);
    return {.svm = {pointer, [context = device.context](uint8_t *owned) {
                      clSVMFree(context.get(), owned);
                    }}};
  }
  // Memory that is always the same image, and nothing else, needs no buffer under it.
  const launch::ImageArgument *only = nullptr;
  bool plainImage = true;
  for (const launch::Argument &argument : launch.arguments) {
    if (const auto window = launch::windowOf(argument); !window || window->memory != index)
      continue;
    const auto *image = std::get_if<launch::ImageArgument>(&argument);
    plainImage = plainImage && image && image->image.type != launch::ImageType::Image1DBuffer &&
                 image->image.byteSize() == size && (!only || only->image == image->image);
    only = image;
  }
  if (only && plainImage)
    return {.image = makeImage(only->image, nullptr), .shape = only->image};
  return {create("clCreateBuffer", clReleaseMemObject, clCreateBuffer, device.context.get(),
                 CL_MEM_READ_WRITE, size, nullptr)};
}

Owned<cl_mem> DeviceLaunch::makeImage(const launch::Image &image, cl_mem buffer) const {
  const cl_image_format format{static_cast<cl_channel_order>(image.order),
                               static_cast<cl_channel_type>(image.channelType)};
  cl_image_desc description{static_cast<cl_mem_object_type>(image.type), image.width, image.height,
                            image.depth, image.arraySize};
  description.buffer = buffer;
  return create("clCreateImage", clReleaseMemObject, clCreateImage, device.context.get(),
                CL_MEM_READ_WRITE, &format, &description, nullptr);
}

cl_mem DeviceLaunch::viewOf(const launch::Window &window) {
  cl_mem whole = allocations[window.memory].buffer.get();
  const cl_buffer_region region{window.range.begin, window.range.end - window.range.begin};
  if (region.size == launch.memory[window.memory].bytes.size())
    return whole;
  return views
      .emplace_back(create("clCreateSubBuffer", clReleaseMemObject, clCreateSubBuffer, whole, 0,
                           CL_BUFFER_CREATE_TYPE_REGION, &region))
      .get();
}

cl_int DeviceLaunch::setArgument(cl_uint index) {
  const launch::Argument &argument = launch.arguments[index];
  const auto space = query<cl_kernel_arg_address_qualifier>(clGetKernelArgInfo, kernel.get(), index,
                                                            CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const bool takesMemory =
      space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  if (const auto *value = std::get_if<launch::ValueArgument>(&argument)) {
    // The driver would take the bytes for a handle, and follow it.
    if (takesMemory && std::ranges::any_of(value->bytes, std::identity{}))
      fail("the launch gives a value, but the kernel takes a buffer or an image");
    return clSetKernelArg(kernel.get(), index, value->bytes.size(), value->bytes.data());
  }
  if (const auto *local = std::get_if<launch::LocalArgument>(&argument))
    return clSetKernelArg(kernel.get(), index, local->size, nullptr);
  if (const auto *sampler = std::get_if<launch::Sampler>(&argument)) {
    samplers.push_back(create("clCreateSampler", clReleaseSampler, clCreateSampler,
                              device.context.get(), sampler->normalized,
                              static_cast<cl_addressing_mode>(sampler->addressing),
                              static_cast<cl_filter_mode>(sampler->filter)));
    return setHandle(kernel.get(), index, samplers.back().get());
  }
  const auto window = launch::windowOf(argument);
  if (!window)
    return setHandle(kernel.get(), index, cl_mem{});
  // The kernel would get the handle as its number.
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
    fail("the launch gives a buffer or an image, but the kernel takes a value");
  const Allocation &allocation = allocations[window->memory];
  if (const auto *image = std::get_if<launch::ImageArgument>(&argument))
    return setHandle(kernel.get(), index,
                     (allocation.image
                          ? allocation.image
                          : views.emplace_back(makeImage(image->image, viewOf(*window))))
                         .get());
  const auto &buffer = std::get<launch::BufferArgument>(argument);
  if (allocation.svm)
    return clSetKernelArgSVMPointer(kernel.get(), index,
                                    allocation.svm.get() + buffer.offset + buffer.pointerOffset);
  return setHandle(
      kernel.get(), index,
      viewOf({buffer.memory, {buffer.offset + buffer.pointerOffset, window->range.end}}));
}

void DeviceLaunch::relocate(std::vector<uint8_t> &bytes, bool forDevice) const {
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    for (size_t index = 0; index < allocations.size(); ++index) {
      uint64_t from = launch.memory[index].svmAddress;
      uint64_t to = reinterpret_cast<uintptr_t>(allocations[index].svm.get());
      if (!forDevice)
        std::swap(from, to);
      if (from != 0 && word - from <= launch.memory[index].bytes.size()) {
        const uint64_t moved = word - from + to;
        std::memcpy(&bytes[at], &moved, sizeof moved);
        break;
      }
    }
  }
}

void DeviceLaunch::upload(size_t index) const {
  const Allocation &target = allocations[index];
  const std::vector<uint8_t> &bytes = launch.memory[index].bytes;
  cl_command_queue queue = device.queue.get();
  if (target.svm) {
    std::vector<uint8_t> moved = bytes;
    relocate(moved, true);
    require(clEnqueueSVMMemcpy(queue, CL_TRUE, target.svm.get(), moved.data(), moved.size(), 0,
                               nullptr, nullptr),
            "clEnqueueSVMMemcpy");
  } else if (target.image) {
    require(clEnqueueWriteImage(queue, target.image.get(), CL_TRUE, origin.data(),
                                target.shape.region().data(), 0, 0, bytes.data(), 0, nullptr,
                                nullptr),
            "clEnqueueWriteImage");
  } else {
    require(clEnqueueWriteBuffer(queue, target.buffer.get(), CL_TRUE, 0, bytes.size(), bytes.data(),
                                 0, nullptr, nullptr),
            "clEnqueueWriteBuffer");
  }
}

std::vector<uint8_t> DeviceLaunch::download(size_t index) const {
  const Allocation &source = allocations[index];
  std::vector<uint8_t> bytes(launch.memory[index].bytes.size());
  cl_command_queue queue = device.queue.get();
  if (source.svm) {
    require(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes.data(), source.svm.get(), bytes.size(), 0,
                               nullptr, nullptr),
            "clEnqueueSVMMemcpy");
    relocate(bytes, false);
  } else if (source.image) {
    require(clEnqueueReadImage(queue, source.image.get(), CL_TRUE, origin.data(),
                               source.shape.region().data(), 0, 0, bytes.data(), 0, nullptr,
                               nullptr),
            "clEnqueueReadImage");
  } else {
    require(clEnqueueReadBuffer(queue, source.buffer.get(), CL_TRUE, 0, bytes.size(), bytes.data(),
                                0, nullptr, nullptr),
            "clEnqueueReadBuffer");
  }
  return bytes;
}

double DeviceLaunch::run() {
  for (size_t index = 0; index < allocations.size(); ++index)
    upload(index);
  require(clFinish(device.queue.get()), "clFinish");
  const auto required = query<launch::Size3>(clGetKernelWorkGroupInfo, kernel.get(), device.id,
                                             CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const launch::Size3 local = launch.local.value_or(required);
  cl_event event = nullptr;
  require(clEnqueueNDRangeKernel(device.queue.get(), kernel.get(), launch.dimensions,
                                 launch.offset.data(), launch.global.data(),
                                 local[0] != 0 ? local.data() : nullptr, 0, nullptr, &event),
          "launching " + launch.kernel);
  const Owned<cl_event> owned(event, clReleaseEvent);
  require(clWaitForEvents(1, &event), "running " + launch.kernel);
  const auto time = [&](cl_profiling_info name) {
    return query<cl_ulong>(clGetEventProfilingInfo, event, name);
  };
  return static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)) *
         1e-9;
}

launch::Launch DeviceLaunch::result() const {
  launch::Launch after = launch;
  for (size_t index = 0; index < allocations.size(); ++index)
    after.memory[index].bytes = download(index);
  for (cl_uint index = 0; index < launch.arguments.size(); ++index) {
    const auto *buffer = std::get_if<launch::BufferArgument>(&launch.arguments[index]);
    const std::string name =
        queryText(clGetKernelArgInfo, kernel.get(), index, CL_KERNEL_ARG_TYPE_NAME);
    const auto type = launch::parseElementType(trim(name.substr(0, name.find('*'))));
    if (buffer && type && after.memory[buffer->memory].element == launch::Scalar::UChar)
      after.memory[buffer->memory].element = type->scalar;
  }
  return after;
}

} // namespace kloupe::driver
