// OpenCL has no query for a compiler's predefined macros, such as __NV_CL_C_VERSION or __AMD__. So
// a small kernel, built by that compiler, copies their values into a buffer.
#include "layer/device.h"

#include "clsource/directives.h"
#include "layer/link.h"
#include "layer/table.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace kloupe::layer {
namespace {

/// For each device and dialect: each name that was asked about, and its value if it has one.
using MacroValues = std::map<std::string, std::optional<std::string>>;
using KnownMacros = std::map<std::pair<cl_device_id, std::string>, MacroValues>;

constexpr size_t probeSize = size_t{32} << 10;

constexpr const char *languageVersion = "__OPENCL_C_VERSION__";

/// The rest belong to the language, change as a source is read, or are operators.
bool mayBeTheDrivers(const std::string &name) {
  for (const char *prefix :
       {"__has_", "__is_", "__builtin_", "__attribute", "__asm", "__inline", "__restrict",
        "__volatile", "__typeof", "__VA_", "__kernel", "__cplusplus"})
    if (name.starts_with(prefix))
      return false;
  for (const char *word :
       {"defined",       "_Pragma",           "__global",    "__local",      "__constant",
        "__private",     "__generic",         "__read_only", "__write_only", "__read_write",
        "__const",       "__func__",          "__LINE__",    "__FILE__",     "__FILE_NAME__",
        "__BASE_FILE__", "__INCLUDE_LEVEL__", "__COUNTER__", "__DATE__",     "__TIME__",
        "__TIMESTAMP__", "__OPENCL_VERSION__"})
    if (name == word)
      return false;
  return true;
}

/// Any other macro of ours is part of the language, which a driver may provide in another way.
bool isOptional(const std::string &name) {
  return name.starts_with('_') || name.starts_with("cl_") || name.starts_with("CL_") ||
         name.starts_with("FP_FAST_");
}

/// Drivers also use macros to rename builtins and to spell attributes, which mean nothing
/// elsewhere.
bool isConstant(const std::string &value) {
  return std::ranges::none_of(clsource::splitTokens(value), [](const std::string &token) {
    return clsource::isIdentifier(token) && token != "f" && token != "F";
  });
}

std::string probeSource(const std::vector<std::string> &names) {
  std::string source = "#define KLOUPE_QUOTE(x) #x\n#define KLOUPE_VALUE(x) KLOUPE_QUOTE(x)\n"
                       "__constant char text[] = \"\"\n";
  for (const std::string &name : names)
    source += fmt::format(
        "#ifdef {0}\n#define KLOUPE_ANY\n\"{0}=\" KLOUPE_VALUE({0}) \"\\n\"\n#endif\n", name);
  return source +
         fmt::format(
             ";\n__kernel void nothing() {{}}\n#ifdef KLOUPE_ANY\n__kernel void probe(__global "
             "char *out) {{\n"
             "  for (uint i = 0; i < sizeof text && i < {}; ++i) out[i] = text[i];\n}}\n#endif\n",
             probeSize);
}

/// A line "NAME=VALUE" for each name that is defined.
std::string runProbe(cl_context context, cl_device_id device, const std::string &options,
                     const std::vector<std::string> &names) {
  const std::string source = probeSource(names);
  const char *text = source.c_str();
  cl_int code = CL_SUCCESS;
  const OwnedProgram program(driver.clCreateProgramWithSource(context, 1, &text, nullptr, &code));
  require(driver.clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr),
          "clBuildProgram");
  const OwnedKernel kernel(driver.clCreateKernel(program.get(), "probe", &code));
  if (code == CL_INVALID_KERNEL_NAME) // A first launch can take longer than the build.
    return {};
  const OwnedMemory buffer(
      driver.clCreateBuffer(context, CL_MEM_WRITE_ONLY, probeSize, nullptr, &code));
  const OwnedQueue queue(driver.clCreateCommandQueue(context, device, 0, &code));
  cl_mem argument = buffer.get();
  require(driver.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), static_cast<void *>(&argument)),
          "clSetKernelArg");
  const size_t one = 1;
  require(driver.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0,
                                        nullptr, nullptr),
          "clEnqueueNDRangeKernel");
  std::string result(probeSize, '\0');
  require(driver.clEnqueueReadBuffer(queue.get(), argument, CL_TRUE, 0, probeSize, result.data(), 0,
                                     nullptr, nullptr),
          "clEnqueueReadBuffer");
  return result.substr(0, result.find('\0'));
}

MacroValues probe(cl_context context, cl_device_id device, const std::string &options,
                  const std::vector<std::string> &names) {
  MacroValues values;
  try {
    const std::string lines = runProbe(context, device, options, names);
    for (const std::string &name : names)
      values[name] = std::nullopt;
    for (const std::string_view line : splitLines(lines))
      values[std::string(line.substr(0, line.find('=')))] = line.substr(line.find('=') + 1);
  } catch (const Error &error) {
    reportTrouble(fmt::format("cannot learn whether the driver defines {} and {}: {}",
                              names.front(), counted(names.size() - 1, "other name"),
                              error.what()));
  }
  return values;
}

void addMacros(launch::Device &described, cl_context context, cl_device_id device,
               const std::string &dialect, const clsource::Mentions &mentions) {
  std::vector<std::string> names;
  for (const auto *list : {&mentions.tested, &mentions.others})
    std::ranges::copy_if(*list, std::back_inserter(names), mayBeTheDrivers);
  // Without -cl-std, drivers differ in it, and it decides what the others mean.
  if (!names.empty() && std::ranges::count(names, languageVersion) == 0)
    names.emplace_back(languageVersion);
  std::vector<std::string> unknown = names;
  {
    const StateLock lock;
    std::erase_if(unknown, [&](const std::string &name) {
      return immortal<KnownMacros>()[{device, dialect}].contains(name);
    });
  }
  MacroValues learnt = unknown.empty() ? MacroValues{} : probe(context, device, dialect, unknown);

  const StateLock lock;
  MacroValues &values = immortal<KnownMacros>()[{device, dialect}];
  values.merge(learnt);
  for (const std::string &name : names) {
    const auto value = values.find(name);
    if (value == values.end())
      continue;
    const bool isTested = std::ranges::binary_search(mentions.tested, name);
    if (!value->second && isOptional(name))
      described.undefinedMacros.push_back(name);
    else if (value->second && isConstant(*value->second) && (isTested || !value->second->empty()))
      described.macros.push_back(name + "=" + *value->second);
    else if (value->second && isTested)
      described.macros.push_back(fmt::format("{0}={0}", name));
  }
}

} // namespace

launch::Device describeDevice(cl_context context, cl_device_id device, const BuildOptions &options,
                              const clsource::Mentions &mentions) {
  const auto text = [&](cl_device_info name) {
    return queryText(driver.clGetDeviceInfo, device, name);
  };
  const auto platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  launch::Device described;
  described.name = trim(text(CL_DEVICE_NAME));
  described.driver = queryText(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME) + " " +
                     text(CL_DRIVER_VERSION);
  described.imageSupport =
      query<cl_bool>(driver.clGetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE;
  if (const std::string version = text(CL_DEVICE_VERSION); version.size() >= 10) // "OpenCL 3.0 ..."
    described.version = (100 * (version[7] - '0')) + (10 * (version[9] - '0'));

  const std::string extensions = text(CL_DEVICE_EXTENSIONS);
  for (const std::string_view extension : split(extensions, ' '))
    if (!extension.empty())
      described.extensions.emplace_back(extension);
  for (const cl_name_version &feature :
       queryList<cl_name_version>(driver.clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_FEATURES))
    described.extensions.emplace_back(feature.name);
  if (query<cl_uint>(driver.clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS) == 32)
    described.addressBits = 32;
  if (sharedPage())
    addMacros(described, context, device, options.dialect(), mentions);
  return described;
}

} // namespace kloupe::layer
