// An OpenCL program as plain data: what was compiled, with which options, and for what device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kloupe::launch {

struct SourceFile {
  std::string name; ///< What findings and breakpoints call it. It need not exist on disk.
  std::string text;

  bool operator==(const SourceFile &) const = default;
};

/// What one call of clBuildProgram or clCompileProgram compiles.
struct Unit {
  /// Compiled as one text, in order. Each keeps its own name and line numbers; see `joinedSource`.
  std::vector<SourceFile> sources;
  std::string options;
  /// The compiler's working directory, absolute. Relative names and -I options start here, and it
  /// is searched for included files.
  std::string directory;
  /// Files that hide those on disk. A name is an absolute path, or is relative to `directory`.
  std::vector<SourceFile> headers;
  /// `headers` holds every included file as it was at build time, so the disk must not be
  /// consulted.
  bool sealed = false;

  bool operator==(const Unit &) const = default;
};

/// The application's device, as far as a kernel's source can tell.
struct Device {
  std::string name;
  std::string driver;     ///< Platform name and driver version, for people.
  unsigned version = 120; ///< __OPENCL_VERSION__: 120, 200, 300...
  std::vector<std::string>
      extensions; ///< cl_khr_fp64... and OpenCL C 3.0 features (__opencl_c_images...).
  bool imageSupport = true;
  /// Other macros that the source tests and the driver's compiler defines, as "NAME=VALUE".
  std::vector<std::string> macros;
  /// Macros that the source tests and the driver's compiler does not define.
  std::vector<std::string> undefinedMacros;
  unsigned addressBits = 64; ///< Or 32.

  bool operator==(const Device &) const = default;
};

/// Never changed once made, and shared between launches: the pointer serves as its identity.
struct Program {
  std::vector<Unit> units; ///< More than one after clLinkProgram; none if only the binary is known.
  std::string linkOptions;
  std::optional<Device>
      device; ///< None in a typed launch file: use the engine's own macros and extensions.
  std::vector<uint8_t> binary;    ///< The driver's program binary, if it was captured.
  std::string binaryName;         ///< What findings call `binary`.
  std::string arch;               ///< Chooses among the modules of `binary`, or names its GPU.
  std::vector<SourceFile> linked; ///< More PTX, to be linked with `binary`.

  bool has32BitDevice() const { return device && device->addressBits == 32; }
  bool operator==(const Program &) const = default;
};

/// The unit's sources as one text. Where there are several, a #line directive names each.
std::string joinedSource(const Unit &unit);

} // namespace kloupe::launch
