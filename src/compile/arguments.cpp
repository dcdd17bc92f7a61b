// A request as arguments for `clang -cc1`. For OpenCL, Clang's driver is bypassed: it costs time
// and adds nothing.
#include "compile/session.h"

#include "compile/cuda.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace kloupe::compile {
namespace {

using Arguments = std::vector<std::string>;

void add(Arguments &arguments, const Arguments &more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

std::string standardName(const Options &options) {
  if (options.cplusplus)
    return options.languageVersion == 300 ? "CLC++2021" : "CLC++1.0";
  return fmt::format("CL{}.{}", options.languageVersion / 100, options.languageVersion / 10 % 10);
}

void addExtensions(Arguments &arguments, const std::vector<std::string> &extensions,
                   unsigned languageVersion) {
  std::set<std::string> names(extensions.begin(), extensions.end());
  // Clang insists that these extensions and the features of the same meaning come in pairs.
  for (const std::string subject : {"fp64", "3d_image_writes"}) {
    if (names.contains("cl_khr_" + subject) || names.contains("__opencl_c_" + subject))
      names.insert({"cl_khr_" + subject, "__opencl_c_" + subject});
  }
  if (names.contains("__opencl_c_3d_image_writes"))
    names.insert("__opencl_c_images");
  if (names.contains("cl_intel_subgroups"))
    add(arguments, {"-include", fmt::format("{}/{}", builtinDirectory, intelSubGroupHeader)});
  std::string list = "-cl-ext=-all";
  for (const std::string &name : names) {
    list += ",+" + name;
    // Clang defines macros only for the extensions that it knows.
    if (!name.empty() && (!name.starts_with("__opencl_c_") || languageVersion >= 300))
      arguments.push_back("-D" + name);
  }
  arguments.push_back(list);
}

void addDevice(Arguments &arguments, const Device &device, unsigned languageVersion) {
  add(arguments,
      {"-triple", device.triple, fmt::format("-D__OPENCL_VERSION__={}", device.version)});
  if (!device.cpu.empty())
    add(arguments, {"-target-cpu", device.cpu});
  arguments.emplace_back(device.imageSupport ? "-D__IMAGE_SUPPORT__" : "-U__IMAGE_SUPPORT__");
  if (device.extensions)
    addExtensions(arguments, *device.extensions, languageVersion);
  for (const std::string &macro : device.macros)
    add(arguments, {"-U", macro.substr(0, macro.find_first_of("=(")), "-D", macro});
  for (const std::string &macro : device.undefinedMacros)
    add(arguments, {"-U", macro});
}

void addWarnings(Arguments &arguments, const Options &options) {
  add(arguments, {"-ferror-limit", "20", "-Wno-builtin-macro-redefined"});
  if (options.noWarnings)
    arguments.emplace_back("-w");
  if (options.warningsAreErrors) {
    arguments.emplace_back("-Werror");
    return;
  }
  // Clang has made errors of these, but drivers only warn, so working kernels contain them.
  for (const char *name :
       {"incompatible-pointer-types", "int-conversion", "implicit-int", "return-mismatch"})
    arguments.push_back(fmt::format("-Wno-error={}", name));
}

void addDebugInformation(Arguments &arguments, const Request &request) {
  // With this directory, Clang keeps each file's name whole instead of splitting it.
  add(arguments, {"-debug-info-kind=standalone", "-dwarf-version=5", "-fdebug-compilation-dir=.",
                  "-main-file-name", request.sources.empty() ? "" : request.sources.back().name});
}

void addCodeGeneration(Arguments &arguments, const Request &request) {
  // At -O0 Clang would leave out `inline` functions and forbid all later optimization.
  add(arguments, {"-O2", "-disable-llvm-passes", "-disable-llvm-verifier", "-ffp-contract=on",
                  "-funroll-loops"});
  if (!request.lifetimeMarkers)
    arguments.emplace_back("-disable-lifetime-markers");
  if (!request.strictAliasing)
    arguments.emplace_back("-relaxed-aliasing");
  if (request.options.denormalsAreZero)
    arguments.emplace_back("-fdenormal-fp-math-f32=preserve-sign,preserve-sign");
  if (request.options.uniformWorkGroupSize)
    arguments.emplace_back("-foffload-uniform-block");
}

Arguments openclArguments(const Request &request) {
  const Options &options = request.options;
  Arguments arguments = {"-x",
                         options.cplusplus ? "clcpp" : "cl",
                         "-cl-std=" + standardName(options),
                         "-finclude-default-header",
                         "-fdeclare-opencl-builtins",
                         "-fgnuc-version=4.2.1",
                         "-fno-threadsafe-statics",
                         "-nostdsysteminc",
                         "-nobuiltininc",
                         "-internal-isystem",
                         std::string(builtinDirectory)};
  addDevice(arguments, request.device, options.languageVersion);
  addCodeGeneration(arguments, request);
  return arguments;
}

} // namespace

std::vector<std::string> argumentsFor(const Request &request) {
  const Options &options = request.options;
  Arguments arguments = options.cuda ? cudaArguments(request) : openclArguments(request);
  addWarnings(arguments, options);
  if (request.debugInfo || options.debugInfo)
    addDebugInformation(arguments, request);
  for (const std::string &directory : options.includeDirectories)
    add(arguments, {"-I", directory});
  add(arguments, {"-I", "."});
  add(arguments, request.clangArguments);
  add(arguments, options.clangArguments);
  return arguments;
}

} // namespace kloupe::compile
