// What the blocks of a cluster do together. At barrier.cluster each thread arrives, and later waits
// until all have arrived or exited. mapa and getctarank deal in the rank that a shared address
// holds.
#include "front/ptx/addresses.h"
#include "front/ptx/async/mbarrier.h"

namespace kloupe::engine::ptx {
namespace {

/// The first block keeps it for all.
struct Arrivals {
  std::vector<uint64_t> counts; ///< For each thread, by the rank of its block and then its own.
  uint64_t completed = 0;       ///< Phases that are known to be over.
  size_t firstMissing = 0;      ///< The threads before it have arrived in the phase after those.
  /// No thread can be two phases ahead of one that has yet to wait.
  std::array<Knowledge, 2> byParity;

  static Arrivals &of(Group &group) {
    auto &arrivals = group.cluster.front()->state<Arrivals>();
    arrivals.counts.resize(group.cluster.size() * group.context.items);
    return arrivals;
  }
  uint64_t &countOf(const Group &group, uint32_t item) {
    return counts[size_t{group.context.clusterRank} * group.context.items + item];
  }
  size_t nextMissing(const Group &group) const {
    const size_t items = group.context.items;
    size_t thread = firstMissing;
    while (thread < counts.size() && (counts[thread] > completed ||
                                      group.cluster[thread / items]->isFinished(thread % items)))
      ++thread;
    return thread;
  }
  void advance(const Group &group) {
    firstMissing = nextMissing(group);
    if (firstMissing == counts.size()) {
      ++completed;
      firstMissing = 0;
    }
  }
};

struct Arrive final : Service {
  void run(Group &group, uint32_t, Items items) const override {
    Arrivals &arrivals = Arrivals::of(group);
    const uint64_t phase = ++arrivals.countOf(group, items.front());
    if (group.binding.kernel.variant.races)
      group.races.order.release(items.front(), arrivals.byParity[phase % 2]);
    arrivals.advance(group);
    ++group.context.changes;
  }
  bool ordersMemory() const override { return true; }
};

struct Wait final : Service {
  bool isReady(Group &group, uint32_t, uint32_t item) const override {
    Arrivals &arrivals = Arrivals::of(group);
    return arrivals.countOf(group, item) <= arrivals.completed ||
           arrivals.nextMissing(group) == arrivals.counts.size();
  }

  void run(Group &group, uint32_t site, Items items) const override {
    Arrivals &arrivals = Arrivals::of(group);
    const uint64_t phase = arrivals.countOf(group, items.front());
    if (phase == 0)
      group.report(FindingKind::BarrierDivergence, site, [](Finding &finding) {
        finding.message = "`barrier.cluster.wait` comes before any `barrier.cluster.arrive`";
      });
    if (phase > arrivals.completed)
      arrivals.advance(group);
    if (group.binding.kernel.variant.races)
      group.races.order.acquire(items.front(), arrivals.byParity[phase % 2]);
  }
  bool ordersMemory() const override { return true; }
};

constexpr uint64_t rankField = 0xff * peerStride;

} // namespace

void liftPeerAddress(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool maps = instruction.name == "mapa";
  instruction.accept("shared::cluster");
  instruction.expectOperands(maps ? 3 : 2);
  const PtxType type = instruction.takeOneOf({"u32", "u64"}) == "u32" ? b32 : b64;
  llvm::Value *address = lifter.read(instruction.operand(1), type);
  llvm::Value *field = builder.CreateAnd(address, rankField);
  llvm::Value *stride = llvm::ConstantInt::get(address->getType(), peerStride);
  if (maps) {
    llvm::Value *rank =
        builder.CreateAdd(lifter.read(instruction.operand(2), b32), builder.getInt32(1));
    llvm::Value *moved = builder.CreateMul(builder.CreateZExt(rank, address->getType()), stride);
    // The result leads to another block's variable, so its source must not be seen through.
    lifter.write(instruction.operand(0),
                 builder.CreateFreeze(builder.CreateAdd(builder.CreateSub(address, field), moved)));
    return;
  }
  llvm::Value *named = builder.CreateTrunc(builder.CreateUDiv(field, stride), builder.getInt32Ty());
  lifter.write(instruction.operand(0),
               builder.CreateSelect(builder.CreateIsNull(named),
                                    lifter.read({.name = "%cluster_ctarank"}, b32),
                                    builder.CreateSub(named, builder.getInt32(1))));
}

void liftClusterBarrier(Lifter &lifter, Instruction &instruction) {
  const bool waits = instruction.takeOneOf({"arrive", "wait"}) == "wait";
  instruction.acceptOneOf({"release", "acquire", "relaxed"});
  instruction.accept("aligned");
  instruction.expectOperands(0);
  Site site{.operation = Operation::Call, .service = std::make_shared<Arrive>()};
  if (waits)
    site = {
        .operation = Operation::Meet, .party = Party::Ready, .service = std::make_shared<Wait>()};
  callService(lifter, instruction, std::move(site), nullptr, {});
}

} // namespace kloupe::engine::ptx
