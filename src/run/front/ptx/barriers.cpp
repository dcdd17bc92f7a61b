// A block's sixteen barriers.
//
// One that always waits for the whole block is the device's own barrier. One that has a thread
// count, or that threads only arrive at, counts whole warps here, as the hardware does.
#include "device/group.h"
#include "front/ptx/function_lifter.h"
#include "front/ptx/integers.h"
#include "kernel/counting_plan.h"

#include <fmt/format.h>

namespace kloupe::engine::ptx {
namespace {

using llvm::Value;

constexpr unsigned barrierCount = 16;

/// What bar.red needs: how many said yes in the low half, and how many said no in the high one.
uint64_t tally(Group &group, Items items, size_t operand) {
  uint64_t votes = 0;
  for (const uint32_t item : items)
    votes += group.operands(group.siteOf(item), item).bits(operand) != 0 ? 1 : uint64_t{1} << 32;
  return votes;
}

class BlockVote final : public Service, public CountedService {
  bool isBarrier() const override { return true; }

  void run(Group &group, uint32_t site, Items items) const override {
    group.races.order.barrier(fence::all, &group.info.sites[site]);
    const uint64_t votes = tally(group, items, 0);
    for (const uint32_t item : items)
      group.operands(group.siteOf(item), item).answer(votes);
  }
};

/// One use of a barrier, from the first arrival until the last waiting thread has left.
struct Phase {
  uint32_t expected = 0; ///< Threads, or 0 for all that have not exited.
  uint32_t arrived = 0;
  uint32_t waiting = 0;
  uint64_t votes = 0;
  std::vector<bool> warps;
  Knowledge knowledge;
};

struct Barriers {
  std::map<uint64_t, Phase> phases;
  std::array<uint64_t, barrierCount> open{}; ///< The phase that each gathers arrivals for, or 0.
  uint64_t lastPhase = 0;
};

bool isComplete(const Group &group, const Phase &phase) {
  if (phase.expected != 0)
    return phase.arrived >= phase.expected;
  for (uint32_t item = 0; item < group.context.items; ++item) {
    if (phase.warps[item / warpSize])
      item |= warpSize - 1;
    else if (!group.isFinished(item))
      return false;
  }
  return true;
}

/// A warp has met. Its operands are a mask, the barrier, the count, a vote, and whether it will
/// wait.
class Arrive final : public Service {
  bool ordersMemory() const override { return true; }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands first = group.operands(site, items.front());
    const uint64_t id = first.bits(1);
    const uint64_t count = first.bits(2);
    auto &barriers = group.state<Barriers>();
    uint64_t &number = barriers.open[id % barrierCount];
    if (const auto last = barriers.phases.find(number);
        last == barriers.phases.end() || isComplete(group, last->second)) {
      if (last != barriers.phases.end() && last->second.waiting == 0)
        barriers.phases.erase(last);
      number = ++barriers.lastPhase;
      barriers.phases[number] = {
          .expected = static_cast<uint32_t>(count),
          .warps = std::vector<bool>(llvm::divideCeil(group.context.items, warpSize))};
    }
    Phase &phase = barriers.phases[number];
    check(group, site, id, count, phase);
    phase.arrived += warpSize;
    phase.warps[items.front() / warpSize] = true;
    phase.votes += tally(group, items, 3);
    for (const uint32_t item : items) {
      const Operands own = group.operands(group.siteOf(item), item);
      phase.waiting += own.bits(4);
      if (group.binding.kernel.variant.races)
        group.races.order.release(item, phase.knowledge);
      own.answer(number);
    }
  }

  static void check(Group &group, uint32_t site, uint64_t id, uint64_t count, const Phase &phase) {
    const auto threads = [&](uint64_t stated) {
      return stated != 0 ? stated : llvm::alignTo(group.context.items, warpSize);
    };
    if (id < barrierCount && count % warpSize == 0 && threads(count) == threads(phase.expected))
      return;
    group.report(FindingKind::BarrierDivergence, site, [&](Finding &finding) {
      finding.message =
          id >= barrierCount ? fmt::format("there is no barrier {}; a block has 0 to 15", id)
          : count % warpSize != 0
              ? fmt::format("the thread count of barrier {}, {}, is no multiple of 32", id, count)
              : fmt::format(
                    "barrier {} is given {} threads here, and {} by the warp that came first", id,
                    threads(count), threads(phase.expected));
    });
  }
};

/// Its operand is the phase.
class Await final : public Service, public CountedService {
  bool isBarrier() const override { return true; }
  bool ordersMemory() const override { return true; }

  bool isReady(Group &group, uint32_t site, uint32_t item) const override {
    return isComplete(group, group.state<Barriers>().phases.at(group.operands(site, item).bits(0)));
  }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands own = group.operands(site, items.front());
    auto &phases = group.state<Barriers>().phases;
    const auto phase = phases.find(own.bits(0));
    if (group.binding.kernel.variant.races)
      group.races.order.acquire(items.front(), phase->second.knowledge);
    own.answer(phase->second.votes);
    if (--phase->second.waiting == 0)
      phases.erase(phase);
  }
};

/// Where the operands are.
struct Form {
  explicit Form(const Instruction &instruction)
      : votes(instruction.has("red")), id(votes ? 1 : 0),
        hasCount(instruction.operands.size() > (votes ? 3 : 1)) {}

  bool votes;
  size_t id;
  bool hasCount;
};

Value *meetCounted(Lifter &lifter, const Instruction &instruction, const Form &form, Value *vote,
                   bool waits) {
  Builder &builder = lifter.builder;
  const std::string name = fmt::format("{}.{}", instruction.name, waits ? "sync" : "arrive");
  Value *id = lifter.read(instruction.operand(form.id), b32);
  Value *count =
      form.hasCount ? lifter.read(instruction.operand(form.id + 1), b32) : builder.getInt32(0);
  Value *phase =
      lifter.service({.operation = Operation::Meet,
                      .builtin = name,
                      .party = Party::Lanes,
                      .key = lifter.keyOf("counted barrier"),
                      .service = std::make_shared<Arrive>()},
                     builder.getInt64Ty(),
                     {builder.getInt32(UINT32_MAX), id, count, vote, builder.getInt32(waits)});
  if (!waits)
    return nullptr;
  return lifter.service({.operation = Operation::Meet,
                         .builtin = name,
                         .party = Party::Ready,
                         .service = std::make_shared<Await>()},
                        builder.getInt64Ty(), phase);
}

Value *meetInBlock(Lifter &lifter, const Instruction &instruction, const Form &form, Value *vote,
                   bool isAligned) {
  Site site{.operation = Operation::Barrier,
            .builtin = fmt::format("{}.{}", instruction.name, form.votes ? "red" : "sync"),
            .scope = Scope::Group,
            .fences = fence::all};
  // An aligned barrier is one that the whole block executes. Any other meets those of its number.
  const uint64_t id = instruction.literal(form.id);
  if (id >= barrierCount)
    fail("there is no barrier {}; a block has 0 to 15", id);
  // Compilers merge and rotate loops, so threads need not be in the same iteration.
  site.key = lifter.keyOf(isAligned ? fmt::format("{}", fmt::ptr(&instruction.statement))
                                    : fmt::format("{} {}", site.builtin, id));
  if (!form.votes)
    return lifter.service(std::move(site), lifter.builder.getVoidTy(), {});
  site.operation = Operation::Meet;
  site.service = std::make_shared<BlockVote>();
  return lifter.service(std::move(site), lifter.builder.getInt64Ty(), vote);
}

void liftBarrier(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const Form form(instruction);
  instruction.accept("cta");
  const bool isAligned = instruction.accept("aligned") || instruction.name == "bar";
  const bool waits = instruction.takeOneOf({"sync", "arrive", "red"}) != "arrive";
  instruction.expectOperands(form.votes ? 3 : waits ? 1 : 2, form.votes ? 4 : 2);
  Value *vote = form.votes ? resize(builder, lifter.read(instruction.operands.back(), pred), 32)
                           : builder.getInt32(0);
  const PtxOperand &id = instruction.operand(form.id);
  const bool isCounted =
      id.kind != PtxOperand::Constant || form.hasCount ||
      (lifter.function.kernel.countedBarriers >> id.constant.bits % barrierCount & 1) != 0;
  Value *votes = isCounted ? meetCounted(lifter, instruction, form, vote, waits)
                           : meetInBlock(lifter, instruction, form, vote, isAligned);
  if (!form.votes)
    return;
  const std::string_view operation = instruction.takeOneOf({"popc", "and", "or"});
  instruction.takeOneOf({operation == "popc" ? "u32" : "pred"});
  Value *yes = partOf(builder, votes, 32, 0);
  lifter.write(instruction.operand(0), operation == "popc" ? yes
                                       : operation == "or"
                                           ? builder.CreateIsNotNull(yes)
                                           : builder.CreateIsNull(partOf(builder, votes, 32, 1)));
}

constexpr Opcode rows[] = {{"bar barrier", liftBarrier}};

} // namespace

uint32_t barriersCountedBy(const PtxStatement &statement) {
  try {
    const Instruction instruction(statement);
    const Form form(instruction);
    if (instruction.has("warp") || instruction.has("cluster"))
      return 0;
    const PtxOperand &id = instruction.operand(form.id);
    if (id.kind != PtxOperand::Constant)
      return UINT32_MAX;
    return form.hasCount ? 1U << id.constant.bits % barrierCount : 0;
  } catch (const Error &) {
    return 0; // It is reported if the kernel reaches it.
  }
}

std::span<const Opcode> barrierOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
