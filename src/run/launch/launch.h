// One kernel launch as plain data. A launch file, a capture and the layer's messages all hold this.
// Copying a Launch copies its memory and shares its program.
#pragma once

#include "launch/image.h"
#include "launch/program.h"
#include "launch/range_set.h"
#include "launch/scalar.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kloupe::launch {

/// What a kernel may do with a memory object: CL_MEM_READ_WRITE, CL_MEM_READ_ONLY or
/// CL_MEM_WRITE_ONLY.
enum class Access : uint8_t { ReadWrite, ReadOnly, WriteOnly };

/// One allocation. Several arguments may refer to it: aliases, sub-buffers, an image made from a
/// buffer. Running a launch updates `bytes` and `written` in place.
struct Memory {
  std::vector<uint8_t>
      bytes;        ///< Those outside `written` are arbitrary; a typed launch file makes them zero.
  RangeSet written; ///< The bytes that hold a value; the others are uninitialized.
  Scalar element =
      Scalar::UChar; ///< For printing and comparing only; the kernel's signature is what counts.
  /// Shared virtual memory: the address in the application, which pointers stored in memory use.
  /// Otherwise 0.
  uint64_t svmAddress = 0;
  /// What the driver left here when the launch was captured.
  std::optional<std::vector<uint8_t>> output;

  bool operator==(const Memory &) const = default;
};

/// A global or constant pointer. The kernel may touch `size` bytes of the memory, from `offset` on.
struct BufferArgument {
  size_t memory = 0; ///< Index into Launch::memory.
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t pointerOffset =
      0; ///< Where the pointer points, counted from `offset`. Only SVM makes it non-zero.
  Access access = Access::ReadWrite;

  bool operator==(const BufferArgument &) const = default;
};

/// The pixels are tightly packed in the memory, from `offset` on.
struct ImageArgument {
  size_t memory = 0; ///< Index into Launch::memory.
  uint64_t offset = 0;
  Image image;
  Access access = Access::ReadWrite;

  bool operator==(const ImageArgument &) const = default;
};

struct LocalArgument {
  uint64_t size = 0;

  bool operator==(const LocalArgument &) const = default;
};

/// A scalar, vector or struct, as clSetKernelArg takes it: a three-element vector has the size of
/// four. The API cannot tell eight zero bytes from a null buffer, so they also serve for a pointer
/// parameter.
struct ValueArgument {
  std::vector<uint8_t> bytes;
  std::optional<Scalar>
      element; ///< As the launch file declares it; unknown for structs and from the layer.

  bool operator==(const ValueArgument &) const = default;
};

struct NullArgument {
  bool operator==(const NullArgument &) const = default;
};

using Argument = std::variant<NullArgument, BufferArgument, ImageArgument, Sampler, LocalArgument,
                              ValueArgument>;

using Size3 = std::array<uint64_t, 3>;

struct Launch {
  std::shared_ptr<const Program> program; ///< Never null.
  std::string kernel;

  unsigned dimensions = 1;
  Size3 global{1, 1, 1};      ///< Dimensions that are not used hold 1.
  std::optional<Size3> local; ///< None leaves the choice to whoever runs the launch.
  Size3 offset{0, 0, 0};
  uint64_t sharedBytes = 0; ///< Of CUDA's dynamic shared memory.
  Size3 cluster{1, 1, 1};   ///< How many groups make a cluster.
  bool cooperative = false; ///< The device promises that all groups run at the same time.

  std::vector<Argument> arguments;
  std::vector<Memory> memory;

  /// Its place among the application's launches, from 1. Zero in a typed launch file.
  uint64_t number = 0;
  /// The host call stack that enqueued it, innermost first, as text. Only captures have it.
  std::vector<std::string> hostStack;
};

/// The part of a memory that a buffer or image argument shows to the kernel.
struct Window {
  size_t memory = 0;
  Range range;
  Access access = Access::ReadWrite;
};

/// None for the other kinds of argument.
std::optional<Window> windowOf(const Argument &argument);

} // namespace kloupe::launch
