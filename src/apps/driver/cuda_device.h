// An NVIDIA GPU, through the driver API. The driver is opened at run time, so nothing needs it
// until a launch of PTX is replayed.
#pragma once

#include <cstdint>
#include <string>

namespace kloupe::driver {

/// A device whose primary context is current.
class CudaDevice {
public:
  /// `index` counts as CUDA does.
  explicit CudaDevice(uint64_t index);

  /// Calls the function of that name. Each argument must have the very type that it takes.
  template <typename... Args> int attempt(const char *function, Args... args) const {
    return reinterpret_cast<int (*)(Args...)>(find(function))(args...);
  }
  /// The same, but fails with the name of any error.
  template <typename... Args> void call(const char *function, Args... args) const {
    require(attempt(function, args...), function);
  }
  /// A context is current for one thread at a time.
  void makeCurrent() const { call("cuCtxSetCurrent", context); }
  std::string errorName(int code) const;

  std::string name;

private:
  void *find(const char *function) const;
  void require(int code, const char *function) const;

  void *library;
  void *context = nullptr;
};

} // namespace kloupe::driver
