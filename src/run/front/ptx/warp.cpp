// The instructions by which the lanes of a warp exchange values.
#include "front/ptx/warp.h"
#include "device/group.h"
#include "front/ptx/function_lifter.h"
#include "front/ptx/idle_threads.h"
#include "front/ptx/integers.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::Value;

uint32_t bitOf(uint32_t item) { return 1U << item % warpSize; }

uint32_t maskOf(Items items) {
  uint32_t mask = 0;
  for (const uint32_t item : items)
    mask |= bitOf(item);
  return mask;
}

/// Lanes may meet at different instructions of one kind.
Operands operandsOf(Group &group, uint32_t item) {
  return group.operands(group.siteOf(item), item);
}

/// Operand 0 is the mask, which each lane must be in if the instruction has one.
class WarpService : public Service {
public:
  bool synchronizes = false;

private:
  virtual void exchange(Group &, Items) const {}

  bool ordersMemory() const final { return synchronizes; }

  void run(Group &group, uint32_t site, Items items) const final {
    const Site &where = group.info.sites[site];
    for (const uint32_t item : where.party == Party::Lanes ? items : Items()) {
      const uint64_t mask = operandsOf(group, item).bits(0);
      if ((mask & bitOf(item)) != 0)
        continue;
      group.context.item = item;
      group.report(FindingKind::BarrierDivergence, group.siteOf(item), [&](Finding &finding) {
        finding.message = fmt::format("the mask of this `{}`, {:#x}, lacks lane {}, which calls it",
                                      where.builtin, mask, item % warpSize);
      });
    }
    if (synchronizes)
      group.races.order.meet(items, fence::all);
    exchange(group, items);
  }
};

/// Operand 1 is the lane to read, and 2 the value. A lane that is not there has none to give.
class Shuffle final : public WarpService {
public:
  explicit Shuffle(uint32_t variable) : absentLane(variable) {}

private:
  void exchange(Group &group, Items items) const override {
    const uint32_t present = maskOf(items);
    for (const uint32_t item : items) {
      const Operands own = operandsOf(group, item);
      const uint32_t source = item / warpSize * warpSize + own.bits(1);
      const bool isPresent = (present & bitOf(source)) != 0;
      const Carried from = operandsOf(group, isPresent ? source : item)[2];
      const Carried to = own.outcome();
      std::memcpy(to.bytes.data(), from.bytes.data(), sizeof(uint32_t));
      if (to.unset.empty())
        continue;
      if (!isPresent) {
        std::ranges::fill(to.unset, 0xff);
        *to.origin = absentLane;
      } else if (!from.unset.empty()) {
        std::memcpy(to.unset.data(), from.unset.data(), sizeof(uint32_t));
        *to.origin = *from.origin;
      }
    }
  }

  uint32_t absentLane;
};

/// Gives each lane those with the same operand 1 in the low half, and all that met in the high one.
class Match final : public WarpService {
  void exchange(Group &group, Items items) const override {
    std::array<uint64_t, warpSize> values{};
    for (const uint32_t item : items)
      values[item % warpSize] = operandsOf(group, item).bits(1);
    for (uint32_t present = maskOf(items), left = present; left != 0;) {
      const uint64_t value = values[std::countr_zero(left)];
      uint32_t alike = 0;
      for (const uint32_t item : items)
        alike |= values[item % warpSize] == value ? bitOf(item) : 0;
      for (const uint32_t item : items)
        if ((alike & bitOf(item)) != 0)
          operandsOf(group, item).answer(uint64_t{present} << 32 | alike);
      left &= ~alike;
    }
  }
};

class Reduce final : public WarpService {
public:
  Reduce(std::string_view name, bool isSigned) : operation(name), bias(isSigned ? 1U << 31 : 0) {}

private:
  uint32_t combine(uint32_t left, uint32_t right) const {
    if (operation == "min" || operation == "max")
      return ((left ^ bias) < (right ^ bias)) == (operation == "min") ? left : right;
    return operation == "add"   ? left + right
           : operation == "and" ? left & right
           : operation == "or"  ? left | right
                                : left ^ right;
  }

  void exchange(Group &group, Items items) const override {
    uint32_t result = operandsOf(group, items.front()).bits(1);
    for (const uint32_t item : items.subspan(1))
      result = combine(result, operandsOf(group, item).bits(1));
    for (const uint32_t item : items)
      operandsOf(group, item).answer(result);
  }

  std::string operation;
  uint32_t bias;
};

/// In lock-step, a warp's instructions follow each other, whichever lanes they are for.
class Step final : public Service {
  bool ordersMemory() const override { return true; }
  void run(Group &group, uint32_t, Items items) const override {
    const uint32_t first = items.front() / warpSize * warpSize;
    std::array<uint32_t, warpSize> lanes{};
    std::iota(lanes.begin(), lanes.end(), first);
    group.races.order.meet(Items(lanes).first(std::min(warpSize, group.context.items - first)),
                           fence::all);
  }
};

/// With .sync, the last operand names the lanes that meet. Without, those that are together do.
Value *meet(Lifter &lifter, Instruction &instruction, std::shared_ptr<WarpService> service,
            llvm::Type *result, llvm::ArrayRef<Value *> operands, size_t maskOperand,
            uint32_t firstCarried = UINT32_MAX) {
  service->synchronizes = instruction.name == "bar" || lifter.function.kernel.usesReservedShared;
  Site site{.operation = Operation::Meet,
            .builtin = std::string(instruction.name),
            .party = Party::Converged,
            .service = std::move(service),
            .firstCarried = firstCarried};
  llvm::SmallVector<Value *, 3> all{lifter.builder.getInt32(UINT32_MAX)};
  if (instruction.accept("sync")) {
    site.builtin += instruction.name == "bar" ? ".warp.sync" : ".sync";
    site.party = Party::Lanes;
    site.key = lifter.keyOf(instruction.mnemonic);
    all.front() = lifter.read(instruction.operand(maskOperand), b32);
  }
  all.append(operands.begin(), operands.end());
  return lifter.service(std::move(site), result, all);
}

struct Matched {
  Value *alike;
  Value *present;
};

Matched match(Lifter &lifter, Instruction &instruction, Value *value, size_t maskOperand) {
  Value *both = meet(lifter, instruction, std::make_shared<Match>(), lifter.builder.getInt64Ty(),
                     value, maskOperand);
  return {partOf(lifter.builder, both, 32, 0), partOf(lifter.builder, both, 32, 1)};
}

Value *laneOf(Lifter &lifter) {
  return lifter.builder.CreateAnd(lifter.threadIndex(), warpSize - 1);
}

void liftShuffle(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const std::string_view mode = instruction.takeOneOf({"up", "down", "bfly", "idx"});
  instruction.takeOneOf({"b32"});
  Value *lane = laneOf(lifter);
  Value *offset = builder.CreateAnd(lifter.read(instruction.operand(2), b32), warpSize - 1);
  Value *control = lifter.read(instruction.operand(3), b32);
  Value *segmentMask = builder.CreateAnd(builder.CreateLShr(control, 8), warpSize - 1);
  Value *segment = builder.CreateAnd(lane, segmentMask);
  Value *inSegment = builder.CreateXor(segmentMask, warpSize - 1);
  Value *limit = builder.CreateOr(segment, builder.CreateAnd(control, inSegment));
  Value *source = mode == "up"     ? builder.CreateSub(lane, offset)
                  : mode == "down" ? builder.CreateAdd(lane, offset)
                  : mode == "bfly"
                      ? builder.CreateXor(lane, offset)
                      : builder.CreateOr(segment, builder.CreateAnd(offset, inSegment));
  Value *inRange = compareIntegers(builder, mode == "up" ? "ge" : "le", source, limit, true);
  Value *operands[] = {builder.CreateSelect(inRange, source, lane),
                       lifter.read(instruction.operand(1), b32)};

  KernelInfo &info = lifter.build.info;
  info.variables.push_back({Variable::Kind::Absent, Space::Private, "shfl", 0,
                            lifter.build.describe(builder.getCurrentDebugLocation().get())});
  Value *result = meet(lifter, instruction, std::make_shared<Shuffle>(info.variables.size() - 1),
                       builder.getInt32Ty(), operands, 4, 2);
  if (const auto *partners = llvm::dyn_cast<llvm::ConstantInt>(offset); partners && mode == "bfly")
    setTag(*llvm::cast<llvm::Instruction>(result), butterflyTag, partners->getZExtValue());
  lifter.writePair(instruction.operand(0), result, inRange);
}

void liftVote(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const std::string_view mode = instruction.takeOneOf({"all", "any", "uni", "ballot"});
  instruction.takeOneOf({mode == "ballot" ? "b32" : "pred"});
  Value *vote = lifter.read(instruction.operand(1), pred);
  const auto [alike, present] = match(lifter, instruction, resize(builder, vote, 32), 2);
  Value *ballot = builder.CreateSelect(vote, alike, builder.CreateXor(alike, present));
  lifter.write(instruction.operand(0),
               mode == "ballot" ? ballot
               : mode == "any"  ? builder.CreateIsNotNull(ballot)
                                : builder.CreateICmpEQ(mode == "all" ? ballot : alike, present));
}

void liftMatch(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const bool wantsAll = instruction.takeOneOf({"any", "all"}) == "all";
  Value *value = lifter.read(instruction.operand(1), instruction.takeInteger(32));
  const auto [alike, present] = match(lifter, instruction, value, 2);
  Value *allAlike = builder.CreateICmpEQ(alike, present);
  lifter.writePair(instruction.operand(0),
                   wantsAll ? builder.CreateSelect(allAlike, alike, builder.getInt32(0)) : alike,
                   allAlike);
}

void liftActiveMask(Lifter &lifter, Instruction &instruction) {
  instruction.takeOneOf({"b32"});
  lifter.write(instruction.operand(0),
               match(lifter, instruction, lifter.builder.getInt32(0), 1).present);
}

void liftElect(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  Value *present = match(lifter, instruction, builder.getInt32(0), 1).present;
  Value *leader = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, present, builder.getFalse());
  lifter.writePair(instruction.operand(0), leader, builder.CreateICmpEQ(leader, laneOf(lifter)));
}

void liftReduce(Lifter &lifter, Instruction &instruction) {
  if (instruction.has("f32"))
    instruction.refuse();
  const std::string_view operation =
      instruction.takeOneOf({"add", "min", "max", "and", "or", "xor"});
  const PtxType type = instruction.takeInteger(32, 32);
  Value *result = meet(lifter, instruction, std::make_shared<Reduce>(operation, type.isSigned()),
                       lifter.builder.getInt32Ty(), lifter.read(instruction.operand(1), type), 2);
  lifter.write(instruction.operand(0), result);
}

void liftSynchronize(Lifter &lifter, Instruction &instruction) {
  meet(lifter, instruction, std::make_shared<WarpService>(), lifter.builder.getVoidTy(), {}, 0);
}

constexpr Opcode rows[] = {
    {"shfl", liftShuffle},          {"vote", liftVote},   {"match", liftMatch},
    {"activemask", liftActiveMask}, {"elect", liftElect}, {"redux", liftReduce},
    {"bar.warp", liftSynchronize},
};

} // namespace

void keepInStep(Lifter &lifter) {
  lifter.service({.operation = Operation::Meet,
                  .builtin = "lock-step",
                  .party = Party::Converged,
                  .service = std::make_shared<Step>()},
                 lifter.builder.getVoidTy(), {});
}

std::span<const Opcode> warpOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
