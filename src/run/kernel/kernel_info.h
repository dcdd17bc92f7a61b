// What a front end tells the device about one kernel. Its code refers to the rows of these tables
// by number, and row 0 of each means "none".
#pragma once

#include "findings/finding.h"
#include "kernel/signature.h"

#include <algorithm>
#include <compare>
#include <memory>

namespace kloupe::engine {

using findings::Frame;

class Service;

/// The choices that change a kernel's machine code.
struct Variant {
  bool races = false;
  bool uninitialized = false;
  bool domains = false; ///< Check what builtins are given, and what fast math promises.
  bool nans = false;
  bool noteReads = false;       ///< Tell the runtime of each read of a buffer.
  bool noteWrites = false;      ///< And of each write to any memory.
  bool argumentOffsets = false; ///< Pointer arguments may point into the middle of their buffers.
  bool lockStep = false;
  bool profile = false;
  bool debug = false;
  bool optimize = true; ///< If that is cheap. Afterwards, whether it was done.
  bool isHot = false;   ///< Optimize, whatever it costs.
  /// For each parameter that may be an address, whether this launch makes it one.
  std::vector<bool> isAddress;

  /// For the quick form, the work-items in a row. It is made for the following, and checks races by
  /// tags of its own.
  uint32_t rowLanes = 0;
  launch::Size3 localSize{};
  uint32_t subGroupSize = 0;
  bool tagsRaces = false;
  bool claimsCells = false;   ///< Presume that one work-item has each cell to itself, where likely.
  std::vector<bool> isSet;    ///< For each argument, whether all of its bytes are.
  bool sharesWrites = false;  ///< Work-items that store one value in one place do not race.
  bool insistsOnRows = false; ///< Even where they are slower than single work-items.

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
    Pointee,   ///< What a kernel argument points to: any number of `type`.
    Result,    ///< The return value of the function `name`.
    Absent,    ///< What the instruction `name` gives for a lane that takes no part in it.
    Undefined, ///< What a builtin gives when it has nothing to give. `name` says when.
    Quotient,  ///< What the DivisionByZero at `site` gives, where only a use of that is a finding.
  };

  Kind kind = Kind::Declared;
  Space space = Space::Private;
  std::string name;
  uint32_t type = 0;
  uint32_t place = 0;
  uint32_t site = 0;
};

/// Added to the number of the variable that unset bits came from, once something was computed of
/// them.
constexpr uint32_t computedOrigin = 1U << 31;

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
  uint64_t period = 0;  ///< For a variable of a recursive function, the size of each call's copy.
  uint64_t address = 0; ///< Chosen by the front end. Zero leaves it to the device.
  bool hasLaunchSize = false; ///< Local memory whose size is Launch::sharedBytes.
  bool isMortal = false;      ///< A pointer to this private variable may outlive its function.
  bool hasWriteTags = false;
  bool hasReadTags = false;
  bool hasClaims = false;
  bool isPooled = false; ///< A pointer may lead to it or to others, so they need alike tags.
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
  Call, ///< Of the site's own Service.
  // Services at which a work-item waits for the site's party.
  Barrier,
  Broadcast,
  Reduce,
  ScanInclusive,
  ScanExclusive,
  AsyncCopy,
  Wait,
  Meet,  ///< The site's own Service runs once the party has met.
  Yield, ///< A work-item that spins lets the others run.
};

/// Who waits for whom at a site.
enum class Party : uint8_t {
  Group,
  SubGroup,
  Lanes,     ///< Those of the sub-group that the first operand, a mask, names.
  Converged, ///< Those of the sub-group that arrive together, whichever they are.
  Ready,     ///< Each work-item by itself, until Service::isReady.
};

/// How far an atomic or a fence reaches.
enum class Scope : uint8_t { Item, SubGroup, Group, Cluster, Device };
constexpr size_t scopeCount = 5;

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
constexpr uint32_t all = local | global | image;
} // namespace fence

struct Operand {
  uint32_t offset = 0; ///< From the start of the work-item's Exchange.
  uint32_t laneSize = 0;
  uint32_t lanes = 1;
  bool isFloat = false;
  /// Where its unset bits and their origin are. Zero if it must be set, which has been checked.
  uint32_t unsetOffset = 0;
  uint32_t originOffset = 0;

  uint32_t size() const { return laneSize * lanes; }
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
  /// Of an atomic or fence. A barrier that reaches beyond its party is also a fence.
  Scope scope = Scope::Device;
  /// The memory that a barrier, fence or atomic orders. Without it, a barrier's or fence's is its
  /// first operand, and an atomic's is the memory that it is in.
  std::optional<uint32_t> fences;
  Party party = Party::Group;
  /// Work-items at different sites, or in different iterations, meet if they have one key but 0.
  uint32_t key = 0;
  std::shared_ptr<const Service> service;
  /// The operands of a Call or Meet from this one on may be unset, and the Service is told.
  uint32_t firstCarried = UINT32_MAX;
  bool compares = false;   ///< A compare-and-swap.
  bool polls = false;      ///< A Call that only asks whether another work-item has acted.
  bool threeLanes = false; ///< The last quarter of each element is padding.
  Combine combine = Combine::Add;
  launch::Scalar scalar = launch::Scalar::Int; ///< Of a collective's value or of a texel.
  // The rest is filled in as the code is made.
  std::vector<Operand> operands;
  Operand result;
  uint32_t loop = 0; ///< A number for the innermost loop around a site that waits.
  bool inSpinLoop = false;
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
  bool dependsOnOrder = false; ///< It can tell in which order the groups ran.
  bool mayNeedOrder = false;   ///< Its code says when it could, and then runs again on one thread.
  bool waitsForGroups = false; ///< A work-item may spin on memory that another group changes.
  bool freesMemory = false;    ///< One of its services calls DeviceMemory::free.
  uint32_t tagsPerEpoch = 0;   ///< For the quick form's race check.
  bool storesOnlySetBits = false; ///< In global memory, and it needs no origins there.

  // The rules of the front end's language.
  /// The work-items that the code runs as one, in lock-step. An item is then a whole wave.
  uint32_t lanes = 1;
  std::optional<uint32_t> subGroupSize; ///< If the launch has no say in it.
  bool exitedItemsArrive = false;       ///< A barrier does not wait for those that have finished.
  bool promisesProgress = false;        ///< A work-item may spin for another of its group.
  bool globalFenceOrdersImages = false;
  bool flushesDenormals = false;
  bool promisesFiniteMath = false;
  /// A local object's address, plus this times one more than a rank, reaches it in that group of
  /// the cluster. Zero if there are no such addresses.
  uint64_t peerStride = 0;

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
