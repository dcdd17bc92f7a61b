// One process of the application, as the GPU sees it: its memory, its modules, and what it has
// enqueued. Each file that starts with process_ answers some of its messages.
#pragma once

#include "cuda/machine/arena.h"
#include "cuda/machine/history.h"
#include "cuda/machine/machine.h"
#include "cuda/machine/places.h"
#include "device/memory.h"
#include "engine/engine.h"

namespace kloupe::cuda {

class Process final : public serve::Conversation {
public:
  Process(Machine &owner, int processId, serve::Handler &receiver, protocol::SharedPage &shared);
  ~Process() override;

  void answer(protocol::Connection &connection) override;
  void end() override;
  void abandonRun() override { cancel = true; }

private:
  /// What is known of an allocation beyond what the engine knows.
  struct Record {
    MemoryKind kind = MemoryKind::Device;
    Block block;
    const Origin *made = nullptr; ///< Null for a variable.
    const Origin *freed = nullptr;
    History history;
    std::string variable;  ///< Its name, if it is one.
    bool isShared = false; ///< Another process may use its bytes, also once this one has ended.

    bool ownsBytes() const { return kind != MemoryKind::Imported && !isShared; }
    bool isLive() const { return freed == nullptr; }
    /// The host's own code reaches these very bytes.
    bool isInHostView() const;
    /// "the 256 bytes of device memory".
    std::string describe() const;
  };

  struct Module {
    serve::ProgramPointer source;
    std::unique_ptr<engine::Program> program;
    ModuleFacts facts;
    std::vector<std::optional<size_t>> routines; ///< As ChosenCode::routines.
  };

  // process.cpp
  Welcome reply(Hello &message);
  Done reply(HostView &message);
  Done reply(CallFailed &message);
  Done reply(ErrorSeen &message);
  Done reply(Unsupported &message);
  Done reply(KernelMissing &message);
  Done reply(ForeignRuntime &message);

  // process_memory.cpp
  Block reply(Allocate &message);
  Status reply(Free &message);
  Done reply(Share &message);
  Done reply(HostFault &message);
  /// Null if there is no room.
  Record *allocate(MemoryKind kind, Block given, const Origin *origin);
  void release(Record &record, const Origin *origin);
  /// The allocation, live or freed, that the address is in or near.
  Record *recordAt(Address address);
  engine::Allocation &allocationOf(const Record &record);
  void addHistory(findings::Finding &finding, const Record &record);
  /// A finding of the memory checks at a call, or at an access by the host.
  void reportMisuse(findings::FindingKind kind, std::string message, const HostStack &stack,
                    const Record *record);
  void reportLeak(const Record &record);

  // process_transfers.cpp
  TransferReply reply(Transfer &message);
  /// False if a GPU's driver would refuse it. Sets `record`, to null for the application's own
  /// bytes.
  bool checkEnd(const Transfer &transfer, const End &end, bool isWrite, Record *&record);
  void followUnsetBytes(const Transfer &transfer, const Record &to, const Record *from);
  void warnIfNothingIsSet(const Transfer &transfer, const Record &from);

  // process_order.cpp
  /// Reports what nothing orders before the use, and remembers it. Adds what the host must now keep
  /// away from to `guarded`.
  void noteUse(Record &record, Use use, const Clock &known, std::vector<Touched> &guarded);
  void reportConflicts(const Record &record, const Use &use, const Clock &known);

  // process_launches.cpp
  ModuleFacts reply(LoadModule &message);
  Done reply(UnloadModule &message);
  LaunchReply reply(Launch &message);
  void load(Module &module, const LoadModule &request);
  void unload(Module &module);
  /// Whether an argument or a variable leads straight to pinned or managed memory.
  bool sharesWithHost(const Module &module, const Launch &message);
  /// Runs it, or offers it to the session's handler.
  LaunchReply start(Module &module, const Launch &message);
  LaunchReply run(Module &module, launch::Launch &launch, const Launch &message, bool isChecked);
  /// Whether a deadlock is only a wait for the host, which cannot act until the launch has ended.
  bool waitsForHost(const findings::Finding &finding);
  void reportKernelFinding(findings::Finding finding, const launch::Launch &launch,
                           const Origin &origin);

  // process_children.cpp
  /// Runs what the launch has launched in turn, and adds the results to its `outcome`.
  void runChildren(Module &module, const Launch &parent, LaunchReply &outcome);
  /// Empties the module's queue. The launch that is to run first comes last.
  std::vector<Launch> takeChildren(const Module &module, const Launch &parent);

  // process_snapshots.cpp
  /// The launch with a copy of all the memory that it can reach.
  launch::Launch snapshot(const Module &module, const launch::Launch &launch);
  /// Through the session's handler, which may save the launch, or run it in the debugger.
  LaunchReply offer(Module &module, launch::Launch &launch, const Launch &message);

  Machine &machine;
  const engine::Checks checks;
  Places &places;
  const int id;
  serve::Handler &handler;
  protocol::SharedPage &page;
  std::atomic<bool> cancel = false;

  engine::DeviceMemory memory;
  std::map<Address, Record> records;
  std::deque<Address> freed;
  Address hostView = 0;
  size_t registered = 0; ///< Live allocations of that kind.

  std::map<uint64_t, Module> modules;
  uint64_t modulesLoaded = 0;
  /// Failed launches that nobody has asked about yet, by thread.
  std::map<uint64_t, std::vector<findings::Finding>> unseenErrors;
};

} // namespace kloupe::cuda
