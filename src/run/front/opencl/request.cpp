#include "front/opencl/request.h"

#include "kernel/signature.h"

namespace kloupe::engine {
namespace {

/// What a launch file's program may use. Under `check`, the application's device decides.
const std::vector<std::string> ownExtensions = {
    "cl_khr_fp16", "cl_khr_fp64", "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics", "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics", "cl_khr_3d_image_writes",
    "cl_khr_depth_images", "cl_khr_subgroups", "__opencl_c_fp64", "__opencl_c_int64",
    "__opencl_c_images", "__opencl_c_3d_image_writes", "__opencl_c_read_write_images",
    "__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables",
    "__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device", "__opencl_c_atomic_scope_all_devices", "__opencl_c_subgroups",
    "cl_amd_media_ops", "cl_amd_media_ops2", "cl_khr_integer_dot_product",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    // Kernels that use these two compile, so that they can be refused by name.
    "__opencl_c_pipes", "__opencl_c_device_enqueue", "__opencl_c_work_group_collective_functions"};

} // namespace

compile::Request requestFor(const launch::Program &program, const launch::Unit &unit) {
  const std::optional<launch::Device> &device = program.device;
  compile::Request request;
  for (const launch::SourceFile &file : unit.sources)
    request.sources.push_back({file.name, file.text});
  for (const launch::SourceFile &file : unit.headers)
    request.headers.push_back({file.name, file.text});
  request.sealed = unit.sealed;
  request.directory = unit.directory;
  request.options = compile::parseOptions(unit.options);
  // A driver has accepted the application's options, whatever we make of them.
  if (!device && compile::hasErrors(request.options.diagnostics))
    throw BuildFailure(compile::logText(request.options.diagnostics));
  request.device.extensions = ownExtensions;
  if (device) {
    request.device.version = device->version;
    request.device.imageSupport = device->imageSupport;
    request.device.extensions = device->extensions;
    request.device.macros = device->macros;
    request.device.undefinedMacros = device->undefinedMacros;
  }
  request.debugInfo = true;
  request.lifetimeMarkers = false;
  request.strictAliasing = false;
  request.clangArguments = {"-cl-kernel-arg-info"};
  return request;
}

} // namespace kloupe::engine
