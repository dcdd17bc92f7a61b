// Every arrival releases and every successful wait acquires, whatever order and scope they name.
#include "front/ptx/async/mbarrier.h"

#include "kernel/counting_plan.h"

namespace kloupe::engine::ptx {
namespace {

constexpr uint64_t barrierBytes = 8;
constexpr int64_t maxCount = (1 << 20) - 1;

struct Counts {
  uint64_t expected : 20; ///< Arrivals in each phase.
  uint64_t pending : 20;
  int64_t transactions : 22;
  uint64_t phase : 1;
  uint64_t isValid : 1;
};
static_assert(sizeof(Counts) == barrierBytes);

/// Flights that end with a phase, and the thread that started them.
struct Tracked {
  uint32_t rank;
  uint32_t item;
  Flights flights;
  uint64_t copies; ///< Of that thread's queue, by FlightQueue::count.
};

struct Handover {
  Knowledge gathered;
  Knowledge completed; ///< What had been gathered when the last phase ended.
  std::vector<Tracked> tracked;
  size_t ended = 0; ///< The first of `tracked`, whose phases are over.
};

struct Handovers {
  std::map<const uint8_t *, Handover> byBytes;
};

uint8_t *bytesOf(Group &group, const Location &at) {
  return group.plane(at, &abi::Object::data, group.context.item);
}

Handover &handoverOf(Group &group, const Location &at) {
  return group.cluster.front()->state<Handovers>().byBytes[bytesOf(group, at)];
}

void landEnded(Group &group, Handover &handover) {
  for (const Tracked &tracked : std::span(handover.tracked).first(handover.ended)) {
    Group &starter = *group.cluster[tracked.rank];
    for (const Flight &flight : tracked.flights)
      land(starter, tracked.item, flight);
    if (tracked.copies != 0)
      Queues::of(starter)
          .queue(Traffic::Copies, tracked.item)
          .landFirst(starter, tracked.item, tracked.copies);
    starter.races.order.release(tracked.item, handover.completed);
    starter.races.order.release(tracked.item, handover.gathered);
  }
  handover.tracked.erase(handover.tracked.begin(),
                         handover.tracked.begin() + std::exchange(handover.ended, 0));
}

void complain(Group &group, uint32_t site, const Location &at, FindingKind kind,
              std::string_view problem) {
  group.report(kind, site, [&](Finding &finding) {
    finding.message =
        fmt::format("`{}` uses `{}`, {}", group.info.sites[site].builtin,
                    group.reporter.explainer.spellElement(at.object, at.offset), problem);
  });
}

/// Nothing if there is no barrier at that place, which is reported.
std::optional<Counts> peek(Group &group, uint32_t site, const Location &at) {
  if (!group.checkAccess(site, at, barrierBytes, true))
    return std::nullopt;
  Counts counts{};
  std::memcpy(&counts, bytesOf(group, at), sizeof counts);
  if (at.object.space == Space::Local && counts.isValid && !group.unsetOrigin(at, barrierBytes))
    return counts;
  complain(group, site, at, FindingKind::Uninitialized,
           "which `mbarrier.init` has not made a barrier");
  return std::nullopt;
}

void replace(Group &group, uint32_t site, const Location &at, Counts counts) {
  group.update(site, at, barrierBytes, [&](uint64_t) { return std::bit_cast<uint64_t>(counts); });
}

void initialize(Group &group, uint32_t site, const Location &at, uint64_t count) {
  if (count == 0 || count > maxCount)
    complain(group, site, at, FindingKind::BarrierDivergence,
             fmt::format("and a count of {} is not from 1 to {}", count, maxCount));
  auto bytes = std::bit_cast<std::array<uint8_t, barrierBytes>>(
      Counts{count & maxCount, count & maxCount, 0, 0, 1});
  if (!group.store(site, at, {bytes}) || !group.binding.kernel.variant.races)
    return;
  Handover &handover = handoverOf(group, at);
  handover.ended = handover.tracked.size();
  landEnded(group, handover);
  handover = {};
}

/// What is no barrier counts as complete, so that the kernel goes on.
bool hasEnded(Group &group, uint32_t site, const Location &at, bool phase) {
  const std::optional<Counts> counts = peek(group, site, at);
  if (!counts || counts->phase == phase)
    return !counts;
  if (group.binding.kernel.variant.races) {
    std::array<uint8_t, barrierBytes> bytes{};
    group.load(site, at, {bytes});
    Handover &handover = handoverOf(group, at);
    landEnded(group, handover);
    group.races.order.acquire(group.context.item, handover.completed);
  }
  return true;
}

/// Its operands are the barrier's address and a number.
struct BarrierOperation final : Service, CountedService {
  enum Kind : uint8_t {
    Init,
    Invalidate,
    Expect,
    Complete,
    Arrive,
    ExpectAndArrive,
    TestState,
    TestParity,
    TrackCopies, ///< The number is of the arrivals that it makes.
  };

  Kind kind = Init;
  bool drops = false;
  uint32_t access = 0;

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    const uint64_t number = operands.bits(1);
    const Location at = group.locate(operands.bits(0));
    if (kind == Init)
      return initialize(group, site, at, number);
    if (kind == Invalidate) {
      if (peek(group, access, at))
        replace(group, access, at, {});
      return;
    }
    if (kind == TestState || kind == TestParity)
      return operands.answer(hasEnded(
          group, access, at, kind == TestState ? std::bit_cast<Counts>(number).phase : number & 1));

    BarrierChange change{.releases = kind == Arrive || kind == ExpectAndArrive,
                         .tracksCopies = kind == TrackCopies};
    if (kind == Arrive || kind == TrackCopies)
      change.arrivals = number;
    else
      change.transactions = static_cast<int64_t>(kind == Complete ? -number : number);
    change.arrivals += kind == ExpectAndArrive;
    change.drops = drops ? change.arrivals : 0;
    const uint64_t state = changeBarrier(group, access, operands.bits(0), std::move(change));
    if (group.info.sites[site].result.size() != 0)
      operands.answer(state);
  }

  bool ordersMemory() const override { return true; }
  Usage usage() const override { return barrierUsage; }
};

void takeOrderAndScope(Instruction &instruction) {
  instruction.acceptOneOf({"release", "acquire", "relaxed"});
  instruction.acceptOneOf({"cta", "cluster"});
}

llvm::Value *callOperation(Lifter &lifter, Instruction &instruction, BarrierOperation operation,
                           size_t addressOperand, llvm::Value *number) {
  takeOrderAndScope(instruction);
  instruction.takeOneOf({"b64"});
  const bool polls = operation.kind == BarrierOperation::TestState ||
                     operation.kind == BarrierOperation::TestParity;
  operation.access = addAccess(lifter, instruction,
                               {.operation = polls ? Operation::AtomicRead : Operation::AtomicWrite,
                                .alignment = barrierBytes,
                                .scope = Scope::Cluster});
  return callService(
      lifter, instruction,
      {.operation = Operation::Call,
       .alignment = barrierBytes,
       .service = std::make_shared<BarrierOperation>(operation),
       .polls = polls},
      addressOperand == 0 ? nullptr : lifter.builder.getInt64Ty(),
      {lifter.address(instruction.operand(addressOperand), instruction.takeSpace()), number});
}

BarrierOperation operationOf(BarrierOperation::Kind kind, bool drops = false) {
  BarrierOperation operation;
  operation.kind = kind;
  operation.drops = drops;
  return operation;
}

} // namespace

uint32_t addBarrierAccess(Lifter &lifter, const Instruction &instruction) {
  return addAccess(
      lifter, instruction,
      {.operation = Operation::AtomicWrite, .alignment = barrierBytes, .scope = Scope::Cluster});
}

uint64_t changeBarrier(Group &group, uint32_t site, uint64_t address, BarrierChange change) {
  const Location at = group.locate(address);
  const uint32_t item = group.context.item;
  const std::optional<Counts> before = peek(group, site, at);
  if (!before) {
    for (const Flight &flight : change.flights)
      land(group, item, flight);
    return 0;
  }
  if (change.arrivals > before->pending)
    complain(group, site, at, FindingKind::BarrierDivergence,
             fmt::format("whose phase expects {} more arrivals and gets {}",
                         uint64_t{before->pending}, change.arrivals));
  Counts counts = *before;
  counts.transactions += change.transactions;
  counts.expected -= std::min<uint64_t>(change.drops, counts.expected);
  counts.pending -= std::min<uint64_t>(change.arrivals, counts.pending);
  const bool ends = counts.pending == 0 && counts.transactions == 0;
  if (ends) {
    counts.phase ^= 1;
    counts.pending = counts.expected;
  }
  replace(group, site, at, counts);

  if (group.binding.kernel.variant.races) {
    Handover &handover = handoverOf(group, at);
    if (change.releases)
      group.races.order.release(item, handover.gathered);
    if (!change.flights.empty() || change.tracksCopies)
      handover.tracked.push_back(
          {group.context.clusterRank, item, std::move(change.flights),
           change.tracksCopies ? Queues::of(group).queue(Traffic::Copies, item).count() : 0});
    if (ends) {
      handover.completed = handover.gathered;
      handover.ended = handover.tracked.size();
    }
  }
  return std::bit_cast<uint64_t>(*before);
}

void liftBarrierOperation(Lifter &lifter, Instruction &instruction) {
  using enum BarrierOperation::Kind;
  Builder &builder = lifter.builder;
  const std::string_view name =
      instruction.takeOneOf({"init", "inval", "arrive", "arrive_drop", "expect_tx", "complete_tx",
                             "test_wait", "try_wait", "pending_count"});
  if (name == "pending_count") {
    instruction.takeOneOf({"b64"});
    instruction.expectOperands(2);
    llvm::Value *pending = builder.CreateAnd(
        builder.CreateLShr(lifter.read(instruction.operand(1), b64), 20), maxCount);
    lifter.write(instruction.operand(0), builder.CreateTrunc(pending, builder.getInt32Ty()));
  } else if (name.ends_with("wait")) {
    // A fourth operand only says how long the thread may sleep.
    instruction.expectOperands(3, 4);
    const bool byParity = instruction.accept("parity");
    lifter.write(instruction.operand(0),
                 builder.CreateIsNotNull(callOperation(
                     lifter, instruction, operationOf(byParity ? TestParity : TestState), 1,
                     lifter.read(instruction.operand(2), byParity ? b32 : b64))));
  } else if (name.starts_with("arrive")) {
    instruction.expectOperands(2, 3);
    instruction.accept("noComplete");
    const auto kind = instruction.accept("expect_tx") ? ExpectAndArrive : Arrive;
    lifter.write(instruction.operand(0),
                 callOperation(lifter, instruction, operationOf(kind, name == "arrive_drop"), 1,
                               instruction.operands.size() == 3
                                   ? lifter.read(instruction.operand(2), b32)
                                   : builder.getInt32(1)));
  } else if (name == "inval") {
    instruction.expectOperands(1);
    callOperation(lifter, instruction, operationOf(Invalidate), 0, builder.getInt32(0));
  } else {
    instruction.expectOperands(2);
    callOperation(lifter, instruction,
                  operationOf(name == "init"        ? Init
                              : name == "expect_tx" ? Expect
                                                    : Complete),
                  0, lifter.read(instruction.operand(1), b32));
  }
}

void liftCopyArrival(Lifter &lifter, Instruction &instruction) {
  instruction.takeOneOf({"arrive"});
  instruction.expectOperands(1);
  // Without .noinc, it raises the pending count by the arrival that it then makes.
  callOperation(lifter, instruction, operationOf(BarrierOperation::TrackCopies), 0,
                lifter.builder.getInt32(instruction.accept("noinc") ? 1 : 0));
}

} // namespace kloupe::engine::ptx
