// A launch set up on a real device, ready to run any number of times.
#pragma once

#include "driver/device.h"
#include "launch/launch.h"

namespace kloupe::driver {

class DeviceLaunch {
public:
  /// Builds the program and sets the arguments. Both `target` and `subject` must outlive this.
  DeviceLaunch(const Device &target, const launch::Launch &subject);

  /// Restores the inputs and runs the kernel. Returns its time by the device's clock, in seconds.
  double run();
  /// The launch with its memory as the device has it now. Where the launch gives no element type,
  /// as in a capture, the kernel's parameter supplies it.
  launch::Launch result() const;

private:
  /// One of the three holds a launch::Memory.
  struct Allocation {
    Owned<cl_mem> buffer;
    Owned<cl_mem> image;
    launch::Image shape;
    std::shared_ptr<uint8_t> svm;
  };

  Allocation allocate(size_t index) const;
  Owned<cl_mem> makeImage(const launch::Image &image, cl_mem buffer) const;
  cl_mem viewOf(const launch::Window &window);
  cl_int setArgument(cl_uint index);
  void upload(size_t index) const;
  std::vector<uint8_t> download(size_t index) const;
  /// Rewrites the words that point into shared virtual memory, for the device or back for the
  /// launch.
  void relocate(std::vector<uint8_t> &bytes, bool forDevice) const;

  const Device &device;
  const launch::Launch &launch;
  std::vector<Allocation> allocations;
  std::vector<Owned<cl_mem>> views;
  std::vector<Owned<cl_sampler>> samplers;
  Owned<cl_program> program;
  Owned<cl_kernel> kernel;
};

} // namespace kloupe::driver
