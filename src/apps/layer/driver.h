// The OpenCL functions below the layer, and the means to put our own in front of them.
#pragma once

#include "launch/opencl.h"

#include <CL/cl_icd.h>

#include <utility>

namespace kloupe::layer {

using launch::query;
using launch::queryList;
using launch::queryText;
using launch::require;

/// Filled in once, before any hook runs.
extern cl_icd_dispatch driver;

/// Holds one reference to an OpenCL object.
template <typename Handle, auto releaseSlot> class Owned {
public:
  Owned() = default;
  explicit Owned(Handle owned) : handle(owned) {}
  Owned(Owned &&other) noexcept : handle(other.release()) {}
  Owned &operator=(Owned &&other) noexcept {
    std::swap(handle, other.handle);
    return *this;
  }
  ~Owned() {
    if (handle)
      (driver.*releaseSlot)(handle);
  }

  Handle get() const { return handle; }
  Handle release() { return std::exchange(handle, nullptr); }
  /// For a function to fill in. This must be empty.
  Handle *out() { return &handle; }
  explicit operator bool() const { return handle != nullptr; }

private:
  Handle handle = nullptr;
};

using OwnedEvent = Owned<cl_event, &cl_icd_dispatch::clReleaseEvent>;
using OwnedKernel = Owned<cl_kernel, &cl_icd_dispatch::clReleaseKernel>;
using OwnedMemory = Owned<cl_mem, &cl_icd_dispatch::clReleaseMemObject>;
using OwnedProgram = Owned<cl_program, &cl_icd_dispatch::clReleaseProgram>;
using OwnedQueue = Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue>;
using OwnedSampler = Owned<cl_sampler, &cl_icd_dispatch::clReleaseSampler>;

/// Converts to a function that calls the driver's function in `slot` and, if that succeeds,
/// `observer`: with the new object if the function makes one, and otherwise with its arguments.
template <auto slot, auto observer> struct After {
  template <typename Result, typename... Args> static Result call(Args... args) {
    const Result result = (driver.*slot)(args...);
    if constexpr (std::is_same_v<Result, cl_int>) {
      if (result == CL_SUCCESS)
        observer(args...);
    } else if (result) {
      if constexpr (std::is_invocable_v<decltype(observer), Result>)
        observer(result);
      else
        observer(result, args...);
    }
    return result;
  }

  template <typename Result, typename... Args> using Pointer = Result (*)(Args...);
  template <typename Result, typename... Args> operator Pointer<Result, Args...>() const {
    return &call<Result, Args...>;
  }
};

template <auto slot, auto observer> void observe(cl_icd_dispatch &hooks) {
  hooks.*slot = After<slot, observer>{};
}

/// Answers a clGet*Info query with these bytes.
cl_int answerQuery(const void *answer, size_t answerSize, size_t room, void *value,
                   size_t *sizeReturned);

} // namespace kloupe::layer
