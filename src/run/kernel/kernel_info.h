// What the compiler tells the runtime about one kernel. Generated code refers to the rows of these
// tables by number, and row 0 of each means "none".
#pragma once

#include "findings/finding.h"
#include "kernel/signature.h"

#include <algorithm>
#include <compare>

namespace kloupe::engine {

using findings::Frame;

/// The choices that change a kernel's machine code.
struct Variant {
  bool races = false;
  bool uninitialized = false;
  bool noteReads = false;       ///< Tell the runtime of each read of a buffer.
  bool noteWrites = false;      ///< And of each write to any memory.
  bool argumentOffsets = false; ///< Pointer arguments may point into the middle of their buffers.
  bool debug = false;
  bool optimize = true;

  auto operator<=>(const Variant &) const = default;
};

struct Place {
  Frame frame;
  uint32_t caller = 0;
};

struct TypeInfo {
  enum class Kind : uint8_t { Scalar, Vector, Array, Struct };
  struct Field {
    std::string name;
    uint64_t offset = 0;
    uint32_t type = 0;
  };

  Kind kind = Kind::Scalar;
  std::string name;
  uint64_t size = 0;
  uint32_t element = 0; ///< Of a vector or array.
  uint64_t count = 0;
  std::vector<Field> fields;
};

struct Variable {
  enum class Kind : uint8_t {
    Declared,
    Pointee, ///< What a kernel argument points to: any number of `type`.
    Result,  ///< The return value of the function `name`.
  };

  Kind kind = Kind::Declared;
  Space space = Space::Private;
  std::string name;
  uint32_t type = 0;
  uint32_t place = 0;
};

/// What the kernel may do with an object. It decides which shadows the object needs.
struct Usage {
  bool read = false;
  bool written = false;
  bool atomic = false;
  bool copiedInto = false; ///< A copy can make set bytes unset again.
  uint64_t granule = 128;  ///< A power of two that divides the offset and size of every access.

  bool changed() const { return written || atomic; }
  void add(const Usage &other) {
    read |= other.read;
    written |= other.written;
    atomic |= other.atomic;
    copiedInto |= other.copiedInto;
    granule = std::min(granule, other.granule);
  }
};

struct ObjectInfo {
  enum class Home : uint8_t {
    Nowhere,  ///< Null, a scalar argument, or a local variable of another kernel.
    Program,  ///< Constant and program-scope variables.
    Argument, ///< The launch gives its memory and size.
    Group,
    Frame, ///< A private variable that the runtime or a computed pointer may reach.
    Stack, ///< Any other private variable. Only the generated code knows where it is.
  };

  Home home = Home::Nowhere;
  Space space = Space::Private;
  uint32_t variable = 0;
  uint64_t size = 0;
  uint64_t period = 0; ///< For a variable of a recursive function, the size of each call's copy.
  Usage usage;

  bool isInLocalMemory() const { return space == Space::Local && home != Home::Nowhere; }
};

enum class Operation : uint8_t {
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
  // Uses of a value, which must be set.
  UseInBranch,
  UseInAddress,
  UseInStore,
  UseInDivisor,
  UseInArgument,
  // Services, which the runtime does for one work-item.
  DivisionByZero,
  Overflow,
  Stopped,
  Fence,
  Print,
  SpaceOf,
  ImageRead,
  ImageWrite,
  ImageQuery,
  // Services at which each work-item waits for the rest of its group or sub-group.
  Barrier,
  Broadcast,
  Reduce,
  ScanInclusive,
  ScanExclusive,
  AsyncCopy,
  Wait,
};

constexpr bool isStore(Operation operation) {
  return operation == Operation::Write || operation == Operation::AtomicWrite;
}
constexpr bool isAtomic(Operation operation) {
  return operation == Operation::AtomicRead || operation == Operation::AtomicWrite;
}
constexpr bool suspends(Operation operation) { return operation >= Operation::Barrier; }
constexpr bool isCollective(Operation operation) {
  return operation >= Operation::Broadcast && operation <= Operation::ScanExclusive;
}

enum class Combine : uint8_t { Add, Min, Max };
enum class ImageProperty : uint8_t { Width, Height, Depth, ArraySize, ChannelType, ChannelOrder };

/// The flags of barrier() and mem_fence().
namespace fence {
constexpr uint32_t local = 1;
constexpr uint32_t global = 2;
constexpr uint32_t image = 4;
} // namespace fence

struct Operand {
  uint32_t offset = 0; ///< From the start of the work-item's Exchange.
  uint32_t laneSize = 0;
  uint32_t lanes = 1;
  bool isFloat = false;
};

/// One access, use or service in the kernel, on one call path.
struct Site {
  Operation operation = Operation::Read;
  uint32_t place = 0;
  std::string builtin; ///< Empty in the user's own code.
  uint64_t size = 0;   ///< Of an element of an asynchronous copy. For Overflow, the depth.
  uint64_t alignment = 1;
  bool acquires = false;
  bool releases = false;
  bool subGroup = false;
  bool threeLanes = false;        ///< The last quarter of each element is padding.
  std::optional<uint32_t> fences; ///< If they are constant. Otherwise they are the first operand.
  Combine combine = Combine::Add;
  launch::Scalar scalar = launch::Scalar::Int; ///< Of a collective's value or of a texel.
  std::vector<Operand> operands;
};

struct KernelInfo {
  std::string name;
  std::vector<Place> places{1};
  std::vector<TypeInfo> types{1};
  std::vector<Variable> variables{1};
  std::vector<Site> sites{1};
  /// Null, the program's variables, one for each parameter, then the private variables.
  std::vector<ObjectInfo> objects{1};
  uint32_t firstArgument = 0;
  Usage computedUsage[4]; ///< By Space: accesses whose object is only known when they happen.

  uint64_t exchangeSize = 0;
  bool suspends = false;
  bool prints = false;
  bool mayRunLong = false;     ///< It has a loop with no small bound.
  bool dependsOnOrder = false; ///< Its atomics can tell in which order the groups ran.
  bool synchronizes = false;   ///< It has fences or releasing atomics.

  /// Everything that may happen to an object.
  Usage usageOf(const ObjectInfo &object) const {
    Usage usage = object.usage;
    usage.add(computedUsage[static_cast<size_t>(object.space)]);
    return usage;
  }
};

/// Each scalar or vector argument has this much room in Context::values.
constexpr uint64_t valueSlotSize = 128;

} // namespace kloupe::engine
