#include "driver/target.h"

#include "driver/cuda_launch.h"
#include "driver/device_launch.h"

namespace kloupe::driver {
namespace {

template <typename ApiDevice, typename ApiLaunch> Target open(uint64_t index) {
  const auto device = std::make_shared<const ApiDevice>(index);
  return {device->name, [device](const launch::Launch &launch) {
            const auto ready = std::make_shared<ApiLaunch>(*device, launch);
            return Prepared{[ready] { return ready->run(); }, [ready] { return ready->result(); }};
          }};
}

} // namespace

Target openTarget(const launch::Program &program, uint64_t index) {
  return needsCuda(program) ? open<CudaDevice, CudaLaunch>(index)
                            : open<Device, DeviceLaunch>(index);
}

} // namespace kloupe::driver
