// cp.async and its waits, st.async and red.async, and the table of the asynchronous instructions.
#include "front/ptx/async/bulk.h"
#include "front/ptx/async/mbarrier.h"
#include "front/ptx/async/reduction.h"
#include "front/ptx/service_opcodes.h"
#include "kernel/counting_plan.h"

namespace kloupe::engine::ptx {
namespace {

constexpr size_t largestCopy = 16;

/// Its operands are the target, the source, and how many bytes come from there.
class SmallCopy final : public FlyingService, public CountedService {
public:
  explicit SmallCopy(uint32_t bytes) : FlyingService("cp.async.wait_group", true), size(bytes) {}

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    const uint64_t taken = operands.bits(2);
    if (taken > size)
      group.report(FindingKind::OutOfBoundsRead, site, [&](Finding &finding) {
        finding.message = fmt::format("`cp.async` of {} bytes is told to read {}", size, taken);
      });
    std::array<uint8_t, largestCopy> bytes{};
    std::array<uint8_t, largestCopy> unset{};
    uint32_t origin = 0;
    const Carried value{bytes, unset, &origin};
    if (taken != 0)
      group.load(site, group.locate(operands.bits(1)),
                 partOf(value, 0, std::min<uint64_t>(taken, size)));
    const Location target = group.locate(operands.bits(0));
    Flights flights;
    if (group.store(site, target, partOf(value, 0, size)))
      takeOff(group, site, target, size, flights);
    if (!flights.empty())
      Queues::of(group).add(group, Traffic::Copies, flights);
  }

  Usage usage() const override {
    return {.read = true, .written = true, .copiedInto = true, .granule = size};
  }

  Accesses accesses() const override {
    return {{1, {.size = size, .alignment = size, .reads = true, .space = Space::Global}},
            {0, {.size = size, .alignment = size, .writes = true, .space = Space::Local}}};
  }

private:
  uint32_t size;
};

struct CommitOrWait final : Service {
  Traffic traffic = Traffic::Copies;
  bool commits = false;
  std::optional<uint64_t> kept; ///< The commits that a wait leaves running.

  void run(Group &group, uint32_t, Items items) const override {
    if (!group.binding.kernel.variant.races)
      return;
    Queues &queues = Queues::of(group);
    queues.commits(traffic, items.front()) += commits;
    if (kept && traffic == Traffic::BulkWrites)
      queues.wait(group, Traffic::BulkReads, items.front(), *kept);
    if (kept)
      queues.wait(group, traffic, items.front(), *kept);
  }
};

/// Its operands are the target, the barrier and the value.
class RemoteStore final : public FlyingService {
public:
  RemoteStore() : FlyingService("mbarrier.try_wait", false) {}

  std::optional<Reduction> reduction;
  uint32_t barrierSite = 0;
  uint32_t reductionSite = 0;

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    const Location at = group.locate(operands.bits(0));
    const Carried value = operands[2];
    BarrierChange change{.transactions = -std::ssize(value.bytes), .releases = true};
    if (reduction)
      reduce(group, reductionSite, at, *reduction, value);
    else if (group.store(site, at, value))
      takeOff(group, site, at, value.bytes.size(), change.flights);
    changeBarrier(group, barrierSite, operands.bits(1), std::move(change));
  }

  Usage usage() const override {
    return {.read = true, .written = true, .atomic = true, .copiedInto = true, .granule = 4};
  }
};

void liftSmallCopy(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  instruction.takeOneOf({"ca", "cg"});
  const std::optional<PtxSpace> to = instruction.takeSpace();
  const std::optional<PtxSpace> from = instruction.takeSpace();
  instruction.takeCacheHints();
  instruction.expectOperands(3, 4);
  const uint64_t size = instruction.literal(2);
  if (size != 4 && size != 8 && size != largestCopy)
    fail("cp.async copies 4, 8 or 16 bytes, not {}", size);
  llvm::Value *taken = builder.getInt32(size);
  if (instruction.operands.size() == 4) {
    const PtxOperand &last = instruction.operand(3);
    const PtxVariable *declared = lifter.variableOf(last);
    taken = declared && declared->element == pred
                ? builder.CreateSelect(lifter.read(last, pred), builder.getInt32(0), taken)
                : lifter.read(last, b32);
  }
  callService(lifter, instruction,
              {.operation = Operation::Call,
               .alignment = size,
               .service = std::make_shared<SmallCopy>(size)},
              nullptr,
              {lifter.address(instruction.operand(0), to),
               builder.CreateSelect(builder.CreateIsNull(taken), builder.getInt64(0),
                                    lifter.address(instruction.operand(1), from)),
               taken});
}

void liftCommitOrWait(Lifter &lifter, Instruction &instruction, std::string_view name,
                      bool isBulk) {
  const auto service = std::make_shared<CommitOrWait>();
  instruction.expectOperands(name == "wait_group" ? 1 : 0);
  if (isBulk)
    service->traffic = instruction.accept("read") ? Traffic::BulkReads : Traffic::BulkWrites;
  service->commits = name != "wait_group";
  if (name != "commit_group")
    service->kept = name == "wait_all" ? 0 : instruction.literal(0);
  callService(lifter, instruction, {.operation = Operation::Call, .service = service}, nullptr, {});
}

void liftCopy(Lifter &lifter, Instruction &instruction) {
  const bool reduces = instruction.accept("reduce");
  instruction.takeOneOf({"async"});
  const bool isBulk = instruction.accept("bulk");
  const std::string_view name =
      instruction.acceptOneOf({"commit_group", "wait_group", "wait_all", "mbarrier", "prefetch"});
  if (name == "prefetch")
    instruction.modifiers.clear(); // It only concerns a cache.
  else if (name == "mbarrier")
    liftCopyArrival(lifter, instruction);
  else if (!name.empty())
    liftCommitOrWait(lifter, instruction, name, isBulk);
  else if (isBulk)
    liftBulkCopy(lifter, instruction, reduces);
  else
    liftSmallCopy(lifter, instruction);
}

void liftRemoteStore(Lifter &lifter, Instruction &instruction) {
  if (!instruction.accept("mbarrier::complete_tx::bytes") && instruction.operands.size() != 3)
    instruction.refuse();
  instruction.acceptOneOf({"weak", "relaxed"});
  instruction.accept("cluster");
  instruction.expectOperands(3);
  const std::optional<PtxSpace> space = instruction.takeSpace();
  const auto service = std::make_shared<RemoteStore>();
  const unsigned lanes = instruction.takeLanes();
  if (instruction.name == "red")
    service->reduction = takeReduction(instruction);
  const PtxType type = service->reduction ? service->reduction->type : instruction.takeType();
  if (type.bits() != 32 && type.bits() != 64)
    fail("{} moves 32 or 64 bits", instruction.mnemonic);
  service->barrierSite = addBarrierAccess(lifter, instruction);
  if (service->reduction)
    service->reductionSite = addAccess(
        lifter, instruction,
        {.operation = Operation::AtomicWrite, .alignment = type.bytes(), .scope = Scope::Cluster});
  callService(lifter, instruction,
              {.operation = Operation::Call,
               .alignment = uint64_t{lanes} * type.bytes(),
               .service = service,
               .firstCarried = 2},
              nullptr,
              {lifter.address(instruction.operand(0), space),
               lifter.address(instruction.operand(2), space),
               readRegisters(lifter, instruction.operand(1), lanes, type)});
}

/// The engine has one view of memory for all proxies.
void liftNeedlessFence(Lifter &, Instruction &instruction) { instruction.modifiers.clear(); }

} // namespace

std::span<const Opcode> asyncOpcodes() {
  static constexpr Opcode rows[] = {{"cp", liftCopy},
                                    {"st.async red.async", liftRemoteStore},
                                    {"mbarrier", liftBarrierOperation},
                                    {"barrier.cluster", liftClusterBarrier},
                                    {"mapa getctarank", liftPeerAddress, Opcode::Pure},
                                    {"tensormap", liftTensorMap},
                                    {"fence.proxy membar.proxy", liftNeedlessFence}};
  return rows;
}

} // namespace kloupe::engine::ptx
