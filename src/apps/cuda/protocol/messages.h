// What the CUDA libraries say to kloupe. They speak first, and wait for the Reply of each message.
//
// The bytes of device memory lie in the arena, a sparse file that both sides map, so that no
// message carries them. The libraries move the bytes of copies and fills; kloupe judges each one
// first, and follows what it does to unset bytes.
#pragma once

#include "cuda/protocol/clock.h"
#include "cuda/protocol/status.h"
#include "protocol/call_stack.h"
#include "protocol/messages.h"

#include <array>

namespace kloupe::cuda {

using Address = uint64_t;
using protocol::Done;
using protocol::HostStack;

/// Where the socket is, inside the session's folder.
constexpr std::string_view socketFolder = "cuda";
constexpr uint64_t arenaBytes = uint64_t{1} << 39;

/// A call of the API.
struct Origin {
  std::string function;
  HostStack stack;

  auto operator<=>(const Origin &) const = default;
};
inline auto fields(Origin &it) { return std::tie(it.function, it.stack); }

struct Welcome {
  std::string arenaPath;
  std::string arch;
};
inline auto fields(Welcome &it) { return std::tie(it.arenaPath, it.arch); }

struct Hello {
  using Reply = Welcome;
};

/// The application has mapped the arena here, for its own code to reach pinned and managed memory.
struct HostView {
  using Reply = Done;
  Address address = 0;
};

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  Pinned,
  Registered, ///< The application's own bytes. The arena holds a copy for kernels.
  Imported,   ///< Another process's device memory.
  Array,
  Descriptor, ///< Of a texture or surface object.
  Variable,
  ManagedVariable,
};

struct Block {
  Address address = 0; ///< Zero if there is no room.
  uint64_t offset = 0; ///< In the arena.
  uint64_t size = 0;
};

struct Allocate {
  using Reply = Block;
  MemoryKind kind = MemoryKind::Device;
  Block given; ///< The size; also the address if Registered, and the offset if Imported.
  Origin origin;
};
inline auto fields(Allocate &it) { return std::tie(it.kind, it.given, it.origin); }

struct Free {
  using Reply = Status;
  Address address = 0;
  MemoryKind kind = MemoryKind::Device; ///< What the function frees. Device stands for Managed too.
  bool withContext = false;             ///< The program did not ask for it.
  std::optional<Moment> moment;         ///< If it is ordered by a stream.
  Origin origin;
};
inline auto fields(Free &it) {
  return std::tie(it.address, it.kind, it.withContext, it.moment, it.origin);
}

/// Other processes may now write to this allocation, unseen.
struct Share {
  using Reply = Done;
  Address address = 0;
};

/// Where the caller says that one end of a copy is.
enum class Claim : uint8_t { Any, Host, Device };

struct End {
  Address address = 0;
  uint64_t pitch = 0;
  uint64_t slicePitch = 0;
  Claim claim = Claim::Any;
};
inline auto fields(End &it) { return std::tie(it.address, it.pitch, it.slicePitch, it.claim); }

struct Extent {
  uint64_t width = 0; ///< In bytes.
  uint64_t height = 1;
  uint64_t depth = 1;
};

/// Bytes that an operation has used, and that the host's own code can reach.
struct Touched {
  Address address = 0;
  uint64_t size = 0;
  bool written = false;
};
inline auto fields(Touched &it) { return std::tie(it.address, it.size, it.written); }

struct TransferReply {
  Status status = Status::Success;
  /// Each end's offset in the arena. None for the application's own bytes.
  std::optional<uint64_t> to;
  std::optional<uint64_t> from;
  std::vector<Touched> guarded;
};
inline auto fields(TransferReply &it) { return std::tie(it.status, it.to, it.from, it.guarded); }

struct Transfer {
  using Reply = TransferReply;
  End to;
  std::optional<End> from; ///< None for a fill.
  bool unsets = false;     ///< In place of a fill: the memory is allocated anew.
  Extent extent;
  Moment moment;
  Origin origin;
};
inline auto fields(Transfer &it) {
  return std::tie(it.to, it.from, it.unsets, it.extent, it.moment, it.origin);
}

using Size3 = std::array<uint32_t, 3>;

struct KernelFacts {
  struct Parameter {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  std::string name;
  std::vector<Parameter> parameters;
  uint64_t sharedBytes = 0;
  uint64_t localBytes = 0;
  uint32_t registers = 0;
  uint32_t mostThreads = 0; ///< Zero if the kernel sets no bound.
  uint32_t ptxTarget = 0;   ///< 80.
  /// It orders memory for the host too, so the host may look at results without waiting.
  bool signalsHost = false;
  bool followsPointers = false; ///< It may take an address from memory.
  std::optional<Size3> requiredBlock;
  std::optional<Size3> requiredCluster;
};
inline auto fields(KernelFacts &it) {
  return std::tie(it.name, it.parameters, it.sharedBytes, it.localBytes, it.registers,
                  it.mostThreads, it.ptxTarget, it.signalsHost, it.followsPointers,
                  it.requiredBlock, it.requiredCluster);
}

struct VariableFacts {
  std::string name;
  Block block;
  bool isManaged = false;
};
inline auto fields(VariableFacts &it) { return std::tie(it.name, it.block, it.isManaged); }

struct ModuleFacts {
  Status status = Status::Success;
  std::string log; ///< Why it failed.
  uint64_t number = 0;
  uint64_t constantBytes = 0;
  std::vector<KernelFacts> kernels;
  std::vector<VariableFacts> variables;
};
inline auto fields(ModuleFacts &it) {
  return std::tie(it.status, it.log, it.number, it.constantBytes, it.kernels, it.variables);
}

struct LoadModule {
  using Reply = ModuleFacts;
  std::vector<std::string> images; ///< Fatbins, PTX or cubins, to be linked.
  std::string owner;               ///< The program, library or file that they come from.
};
inline auto fields(LoadModule &it) { return std::tie(it.images, it.owner); }

struct UnloadModule {
  using Reply = Done;
  uint64_t number = 0;
};

struct Shape {
  Size3 grid{1, 1, 1};
  Size3 block{1, 1, 1};
  Size3 cluster{}; ///< Zeros if none was asked for.
  uint64_t sharedBytes = 0;
  bool cooperative = false;
};
inline auto fields(Shape &it) {
  return std::tie(it.grid, it.block, it.cluster, it.sharedBytes, it.cooperative);
}

struct LaunchReply {
  Status fault = Status::Success; ///< What ends the context.
  std::string printed;
  std::vector<Touched> guarded;
  std::vector<Touched> changedCopies; ///< Of registered memory.
};
inline auto fields(LaunchReply &it) {
  return std::tie(it.fault, it.printed, it.guarded, it.changedCopies);
}

struct Launch {
  using Reply = LaunchReply;
  uint64_t module = 0;
  uint64_t kernel = 0; ///< In ModuleFacts::kernels.
  Shape shape;
  std::vector<uint8_t> parameters;
  bool mayOverlap = false; ///< The program has, or may come to have, more than one timeline.
  Moment moment;
  Origin origin;
};
inline auto fields(Launch &it) {
  return std::tie(it.module, it.kernel, it.shape, it.parameters, it.mayOverlap, it.moment,
                  it.origin);
}

/// The application's own code has touched memory that is guarded, freed, or the device's.
struct HostFault {
  using Reply = Done;
  Address address = 0;
  bool isWrite = false;
  Clock known;
  HostStack stack;
};
inline auto fields(HostFault &it) { return std::tie(it.address, it.isWrite, it.known, it.stack); }

struct CallFailed {
  using Reply = Done;
  Status status = Status::Success;
  std::string reason;
  /// The caller got no result: only cudaGetLastError tells of a failed `<<<...>>>`.
  bool isSilent = false;
  uint64_t thread = 0;
  Origin origin;
};
inline auto fields(CallFailed &it) {
  return std::tie(it.status, it.reason, it.isSilent, it.thread, it.origin);
}

/// The thread has asked for its last error, after a silent failure.
struct ErrorSeen {
  using Reply = Done;
  uint64_t thread = 0;
};

/// A function, or a use of one, that the libraries lack.
struct Unsupported {
  using Reply = Done;
  std::string what;
};
inline auto fields(Unsupported &it) { return std::tie(it.what); }

/// A registered kernel is in none of its module's PTX.
struct KernelMissing {
  using Reply = Done;
  std::string name;
  std::string owner;
};
inline auto fields(KernelMissing &it) { return std::tie(it.name, it.owner); }

/// Code that is built on NVIDIA's own runtime has asked for the driver's private tables.
struct ForeignRuntime {
  using Reply = Done;
  std::string module;
};
inline auto fields(ForeignRuntime &it) { return std::tie(it.module); }

using Message =
    std::variant<Hello, HostView, Allocate, Free, Share, Transfer, LoadModule, UnloadModule, Launch,
                 HostFault, CallFailed, ErrorSeen, Unsupported, KernelMissing, ForeignRuntime>;

} // namespace kloupe::cuda
