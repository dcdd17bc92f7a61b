#include "front/opencl/request.h"

#include "compile/session.h"
#include "front/opencl/narrow_pointers.h"
#include "kernel/signature.h"

#include <algorithm>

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
    "cl_amd_media_ops", "cl_amd_media_ops2", "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product", "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed", "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce", "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate", "cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative",
    "cl_ext_float_atomics", "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_min_max", "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_add", "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_load_store", "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max", "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max", "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max", "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    // Kernels that use these two compile, so that they can be refused by name.
    "__opencl_c_pipes", "__opencl_c_device_enqueue", "__opencl_c_work_group_collective_functions"};

/// Every OpenCL 2 device has what 3.0 made optional, and so does not list it. Clang still asks.
std::vector<std::string> extensionsOf(const launch::Device &device) {
  std::vector<std::string> names = device.extensions;
  if (device.version / 100 != 2)
    return names;
  for (const std::string_view feature :
       {"generic_address_space", "program_scope_global_variables", "atomic_order_acq_rel",
        "atomic_order_seq_cst", "atomic_scope_device", "atomic_scope_all_devices", "pipes",
        "device_enqueue", "work_group_collective_functions"})
    names.push_back(fmt::format("__opencl_c_{}", feature));
  if (device.imageSupport)
    names.insert(names.end(), {"__opencl_c_images", "__opencl_c_read_write_images"});
  return names;
}

bool optionsSet(const compile::Options &options, const std::string &name) {
  return std::ranges::any_of(options.clangArguments, [&](std::string_view word) {
    if (word.starts_with("-D") || word.starts_with("-U"))
      word.remove_prefix(2);
    return word.substr(0, word.find_first_of("=(")) == name;
  });
}

/// The driver's macros go into a header that follows Clang's own, which has some of the same names.
void addMacros(compile::Request &request, const launch::Device &device, const launch::Unit &unit) {
  std::string text;
  bool knowsVersion = unit.options.find("-cl-std=") != std::string::npos;
  for (const std::string &name : device.undefinedMacros)
    if (!optionsSet(request.options, name))
      text += fmt::format("#undef {}\n", name);
  for (const std::string &macro : device.macros) {
    const std::string name = macro.substr(0, macro.find_first_of("=("));
    const size_t equals = macro.find('=');
    const std::string value = equals == std::string::npos ? "1" : macro.substr(equals + 1);
    if (name == "__OPENCL_C_VERSION__") {
      if (!std::exchange(knowsVersion, true) && (value == "200" || value == "300"))
        request.options.languageVersion = std::stoi(value);
    } else if (value == name) { // It is defined as something that only the driver understands.
      text += fmt::format("#ifndef {0}\n#define {0} {0}\n#endif\n", name);
    } else if (!optionsSet(request.options, name)) {
      text += fmt::format("#undef {}\n#define {} {}\n", name, macro.substr(0, equals), value);
    }
  }
  if (text.empty())
    return;
  const std::string path = fmt::format("{}/device.h", compile::builtinDirectory);
  request.headers.push_back({path, std::move(text)});
  request.clangArguments.insert(request.clangArguments.end(), {"-include", path});
}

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
    request.device.extensions = extensionsOf(*device);
  }
  if (program.has32BitDevice())
    request.device.triple = narrowTriple;
  // The target is only the engine's way to get IR.
  request.device.undefinedMacros = {"__NVPTX__", "__PTX__", "__CUDA_ARCH__"};
  request.debugInfo = true;
  request.lifetimeMarkers = false;
  request.strictAliasing = request.options.optimization != 0; // Only for the warning.
  request.clangArguments = {"-cl-kernel-arg-info"};
  if (device)
    addMacros(request, *device, unit);
  return request;
}

} // namespace kloupe::engine
