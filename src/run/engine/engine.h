// The engine runs kernels on the CPU, with checks. It joins a program's front end to the device.
//
//   engine::Program program(launch.program);
//   engine::Result result = program.run(launch, options);
#pragma once

#include "device/run.h"
#include "kernel/geometry.h"

#include <memory>

namespace llvm {
class Module;
}

namespace kloupe::engine {

class Allocation;
class FrontEnd;
struct ProgramState;
struct ProgramVariable;

/// Gives one of a program's variables its memory, which must outlive the program. The engine then
/// fills it in.
using PlaceVariable = std::function<Allocation &(const ProgramVariable &)>;

/// A compiled program. It keeps each kernel's machine code and its program-scope variables from one
/// launch to the next. One thread at a time may use it.
class Program {
public:
  /// Throws BuildFailure or Unsupported. Macros in the debug information cost a few milliseconds.
  explicit Program(std::shared_ptr<const launch::Program> source, bool describeMacros = false,
                   const PlaceVariable &place = {});
  explicit Program(std::unique_ptr<FrontEnd> frontEnd, const PlaceVariable &place = {});
  ~Program();
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;

  const std::vector<Signature> &kernels() const;
  /// Fails, listing the kernels that there are, if none has this name.
  const Signature &kernel(std::string_view name) const;

  const FrontEnd &frontEnd() const;
  /// Null if there is no global or constant variable of this name.
  Allocation *variable(std::string_view name) const;

  /// Of OpenCL C, as Clang made it: unoptimized, with debug information.
  const llvm::Module &module() const;
  /// The text of a file that was compiled, by its name in the debug information.
  std::optional<std::string_view> sourceText(std::string_view name) const;

  /// Runs the launch, and updates the bytes and written ranges of its memory. Unsupported,
  /// BuildFailure, and an Error for a launch that does not fit the kernel, come before any change.
  Result run(launch::Launch &launch, const RunOptions &options);

private:
  friend class DebugTarget;
  std::unique_ptr<ProgramState> state;
};

} // namespace kloupe::engine
