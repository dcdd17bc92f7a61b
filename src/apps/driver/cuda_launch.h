// A launch of PTX set up on an NVIDIA GPU, ready to run any number of times.
#pragma once

#include "driver/cuda_device.h"
#include "launch/launch.h"

#include <map>

namespace kloupe::driver {

/// Whether the program is for CUDA's driver, not for OpenCL's.
bool needsCuda(const launch::Program &program);

/// What it allocates lasts until the process ends.
class CudaLaunch {
public:
  /// Loads the module and makes the memory. Both `target` and `subject` must outlive this.
  CudaLaunch(const CudaDevice &target, const launch::Launch &subject);

  /// Restores the inputs and runs the kernel. Returns its time by the device's clock, in seconds.
  double run();
  /// The launch with its memory as the device has it now.
  launch::Launch result() const;

private:
  /// Where each block of memory has moved, by where it was.
  struct Move {
    uint64_t size = 0;
    uint64_t to = 0;
  };
  using Moves = std::map<uint64_t, Move>;

  void load();
  std::vector<uint8_t> bytesOf(const launch::Argument &argument) const;
  /// Makes pointers and tensor maps the GPU's own.
  void adapt(std::vector<uint8_t> &bytes) const;
  void enqueue();
  static void relocate(std::vector<uint8_t> &bytes, const Moves &moves);

  const CudaDevice &device;
  const launch::Launch &launch;
  void *module = nullptr;
  void *kernel = nullptr;
  std::array<void *, 2> events{};
  std::vector<uint64_t> addresses;
  Moves toDevice;
  Moves fromDevice;
};

} // namespace kloupe::driver
