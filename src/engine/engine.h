// The engine runs OpenCL C kernels on the CPU with checks compiled into them.
//
//   engine::Program program(launch.program);
//   engine::Result result = program.run(launch, options);
#pragma once

#include "engine/finding.h"
#include "launch/launch.h"
#include "support/error.h"

#include <atomic>
#include <functional>
#include <memory>

namespace llvm {
class Module;
}

namespace kloupe::engine {

/// The kernel is valid, but uses something that the engine lacks. The text names it.
class Unsupported : public Error {
public:
  using Error::Error;
};

/// The source does not compile or link. The text holds the compiler's diagnostics.
class BuildFailure : public Error {
public:
  using Error::Error;
};

struct Checks {
  bool memory = true; ///< Every kind of finding but the two below.
  bool races = true;
  bool uninitialized = true;
  bool sameValueRaces = false; ///< Also report work-items that store one value in one place.

  /// "all", "none", or a list of "memory", "races", "uninitialized" and "same-value-races".
  static Checks parse(std::string_view list);
};

struct RunOptions {
  Checks checks;
  unsigned threads = 0; ///< Zero takes one for each core.
  unsigned subGroupSize = 32;
  bool trackReads = false; ///< Fill in Result::read.
  double timeoutSeconds = 0;
  /// The run fails at its start if the checks' shadow memory could grow beyond this many bytes.
  uint64_t shadowLimit = UINT64_MAX;
  /// Stops the run once it is true. A signal handler may set it.
  const std::atomic<bool> *cancel = nullptr;
  /// Called a few times a second, on the thread that called run().
  std::function<void(uint64_t groupsDone, uint64_t groups)> progress;
  /// Receives the text of each printf, in a fixed order, on any one thread at a time, and must not
  /// throw. Without it the text goes to Result::printed.
  std::function<void(std::string_view)> print;
  /// If not empty, only these groups run: x + groupsX * (y + groupsY * z), in ascending order.
  std::vector<uint64_t> groups;
};

enum class Outcome : uint8_t { Finished, TimedOut, Cancelled };

/// Where work-items of the running groups were when the run was stopped.
struct Position {
  CallStack stack;
  WorkItem first;
  uint64_t count = 0;
  bool waiting = false; ///< At a barrier or collective, rather than in a loop.
};

struct Result {
  Outcome outcome = Outcome::Finished;
  std::vector<Finding> findings; ///< In the order in which they first happened.
  std::vector<Position> positions;
  std::string printed;
  std::vector<std::string> warnings;  ///< About the launch itself, or about a limit of the checks.
  std::vector<launch::RangeSet> read; ///< For each memory, the bytes read before being written.
  launch::Size3 localSize{};          ///< The launch's own, or the one that the engine chose.
  uint64_t groups = 0;
  uint64_t groupsDone = 0;
  double compileSeconds = 0;
  double kernelSeconds = 0;
};

enum class Space : uint8_t { Private, Global, Constant, Local };

/// "private", "global", "constant" or "local".
std::string_view nameOf(Space space);

struct Parameter {
  enum class Kind : uint8_t { Value, Pointer, Image, Sampler, Pipe, Queue };

  std::string name;
  Kind kind = Kind::Value;
  Space space = Space::Private; ///< What a pointer points into.
  std::string declaration;      ///< "global const float4 *in".
  std::string baseType;         ///< Without typedefs, qualifiers or "*": "float4", "image2d_t".
  uint64_t size = 0;            ///< Of a value.
  /// The scalar that the value, or what the pointer points to, is made of. None for structs.
  std::optional<launch::Scalar> element;
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  std::optional<launch::Size3> requiredLocalSize;
  bool uniformGroups = true; ///< The local size must divide the global size.

  /// "scale(global float *data, float factor)".
  std::string describe() const;
};

/// Fails if the launch is too large for any kernel. Program::run does so too, but this needs
/// nothing compiled.
void checkSize(const launch::Launch &launch);

struct ProgramState;

/// A compiled program. It keeps each kernel's machine code and its program-scope variables from one
/// launch to the next. One thread at a time may use it.
class Program {
public:
  /// Throws BuildFailure or Unsupported. Macros in the debug information cost a few milliseconds.
  explicit Program(std::shared_ptr<const launch::Program> source, bool describeMacros = false);
  ~Program();
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;

  const std::vector<Signature> &kernels() const;
  /// Fails, listing the kernels that there are, if none has this name.
  const Signature &kernel(std::string_view name) const;

  /// As Clang made it: unoptimized, with debug information.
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
