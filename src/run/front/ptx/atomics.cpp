// Atomics, reductions and fences.
#include "device/group.h"
#include "front/ptx/integers.h"
#include "front/ptx/memory.h"
#include "kernel/counting_plan.h"

namespace kloupe::engine::ptx {
namespace {

using llvm::APFloat;
using llvm::AtomicRMWInst;
using llvm::Value;

constexpr auto hostOrder = llvm::AtomicOrdering::SequentiallyConsistent;
constexpr Usage atomicUsage{.atomic = true, .granule = 2};

/// Floats of 16 and 32 bits, whose subnormals and NaNs the host's atomics would treat differently.
/// Its operands are the address, and a vector with the bits of each lane.
class FloatUpdate final : public Service, public CountedService {
public:
  FloatUpdate(std::string_view name, PtxType lane, uint32_t bytes)
      : operation(name), type(lane), size(bytes) {}

private:
  Usage usage() const override { return {.atomic = true, .granule = type.bytes()}; }
  Accesses accesses() const override { return {{0, {size, size, true, true}}}; }

  uint64_t combine(uint64_t old, uint64_t operand, bool flushes) const {
    const llvm::fltSemantics &format = type == f32   ? APFloat::IEEEsingle()
                                       : type == f16 ? APFloat::IEEEhalf()
                                                     : APFloat::BFloat();
    const auto flushed = [&](const APFloat &value) {
      return flushes && value.isDenormal() ? APFloat::getZero(format, value.isNegative()) : value;
    };
    const APFloat left = flushed({format, llvm::APInt(type.bits(), old)});
    const APFloat right = flushed({format, llvm::APInt(type.bits(), operand)});
    const APFloat result = operation == "add"   ? flushed(left + right)
                           : operation == "min" ? minimumnum(left, right)
                                                : maximumnum(left, right);
    return (result.isNaN() ? llvm::APInt::getSignedMaxValue(type.bits()) : result.bitcastToAPInt())
        .getZExtValue();
  }

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands call = group.operands(site, items.front());
    const Location at = group.locate(call.bits(0));
    const std::span<uint8_t> result = call.outcome().bytes;
    std::ranges::fill(result, 0);
    if (at.offset % result.size() != 0)
      return group.reporter.badAccess(
          site, {at.object, static_cast<int64_t>(at.offset), result.size(), true, false});
    for (unsigned lane = 0; lane < call.shape(1).lanes; ++lane) {
      const Location own{at.object, at.offset + uint64_t{lane} * type.bytes()};
      if (!group.checkAccess(site, own, type.bytes(), true))
        return;
      if (const std::optional<uint32_t> origin = group.unsetOrigin(own, type.bytes()))
        group.reporter.unsetUse(site, *origin);
      const uint64_t old = group.update(site, own, type.bytes(), [&](uint64_t bits) {
        return combine(bits, call.bits(1, lane), type == f32 && at.object.space == Space::Global);
      });
      std::memcpy(&result[size_t{lane} * type.bytes()], &old, type.bytes());
    }
  }

  std::string operation;
  PtxType type;
  uint32_t size;
};

/// Exchanges 128 bits. Its operands are the address, the new value and perhaps the expected one.
class WideExchange final : public Service, public CountedService {
  Accesses accesses() const override { return {{0, {16, 16, true, true}}}; }
  Usage usage() const override { return atomicUsage; }

  void run(Group &group, uint32_t site, Items items) const override {
    constexpr unsigned half = sizeof(uint64_t);
    static std::mutex together;
    const std::lock_guard lock(together);
    const Operands call = group.operands(site, items.front());
    const Location at = group.locate(call.bits(0));
    std::array<uint64_t, 2> old{};
    if (group.checkAccess(site, at, sizeof old, true)) {
      std::memcpy(old.data(), group.plane(at, &abi::Object::data, items.front()), sizeof old);
      const bool replaces =
          call.size() < 3 || (old[0] == call.bits(2, 0) && old[1] == call.bits(2, 1));
      for (unsigned lane = 0; lane < old.size(); ++lane)
        group.update(site, {at.object, at.offset + uint64_t{lane} * half}, half,
                     [&](uint64_t bits) { return replaces ? call.bits(1, lane) : bits; });
    }
    std::memcpy(call.outcome().bytes.data(), old.data(), sizeof old);
  }
};

AtomicRMWInst::BinOp operationOf(std::string_view name, PtxType type) {
  return llvm::StringSwitch<AtomicRMWInst::BinOp>(name)
      .Case("and", AtomicRMWInst::And)
      .Case("or", AtomicRMWInst::Or)
      .Case("xor", AtomicRMWInst::Xor)
      .Case("add", type == f64 ? AtomicRMWInst::FAdd : AtomicRMWInst::Add)
      .Case("inc", AtomicRMWInst::UIncWrap)
      .Case("dec", AtomicRMWInst::UDecWrap)
      .Case("min", type.isSigned() ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
      .Case("max", type.isSigned() ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
      .Default(AtomicRMWInst::Xchg);
}

/// One atom or red.
class Update {
public:
  Update(Lifter &owner, Instruction &source)
      : lifter(owner), builder(owner.builder), instruction(source), space(source.takeSpace()),
        lanes(source.takeLanes()), type(source.takeType()), first(source.name == "atom" ? 1 : 0),
        operation(source.takeOneOf(
            {"and", "or", "xor", "cas", "exch", "add", "inc", "dec", "min", "max"})) {
    source.takeCacheHints();
    source.accept("noftz");
    // Code from before PTX had orders counts on seeing what came before the value that it got.
    const std::optional<Site> order = takeOrder(source);
    site = order ? *order
                 : Site{.acquires = first == 1, .scope = takeScope(source), .fences = fence::all};
    site.builtin = fmt::format("{}.{}", source.name, operation);
  }

  void lift() {
    approachMemory(lifter, space, false);
    Value *pointer = lifter.pointer(instruction.operand(first), space);
    if ((type.kind == PtxType::Float || type.kind == PtxType::BFloat) && type.laneBits <= 32 &&
        (operation == "add" || operation == "min" || operation == "max"))
      return updateFloats(pointer);
    if (lanes != 1 || type.lanes != 1 || type.bits() < 16 ||
        !(type.isInteger() || (type == f64 && operation == "add")))
      instruction.rejectType();
    Value *old = type.bits() == 128 ? exchangeWide(pointer) : updateScalar(pointer);
    if (first == 1)
      lifter.write(instruction.operand(0), old, type.isSigned());
  }

private:
  Value *source(size_t index) { return lifter.read(instruction.operand(first + index), type); }

  Value *updateScalar(Value *pointer) {
    const llvm::Align alignment(type.bytes());
    Value *value = source(1);
    if (operation != "cas") {
      AtomicRMWInst *update = builder.CreateAtomicRMW(operationOf(operation, type), pointer, value,
                                                      alignment, hostOrder);
      lifter.build.nameAccess(*update, site);
      return update;
    }
    auto *exchange =
        builder.CreateAtomicCmpXchg(pointer, value, source(2), alignment, hostOrder, hostOrder);
    lifter.build.nameAccess(*exchange, site);
    return builder.CreateExtractValue(exchange, 0);
  }

  Value *call(std::shared_ptr<const Service> service, uint64_t alignment,
              llvm::ArrayRef<Value *> operands) {
    lifter.build.info.dependsOnOrder |= space != PtxSpace::Shared;
    site.operation = Operation::Call;
    site.alignment = alignment;
    site.service = std::move(service);
    return lifter.service(site, operands[1]->getType(), operands);
  }

  Value *exchangeWide(Value *pointer) {
    if (operation != "cas" && operation != "exch")
      instruction.rejectType();
    llvm::SmallVector<Value *, 3> operands{pointer};
    for (size_t index = operation == "cas" ? 2 : 1; index > 0; --index)
      operands.push_back(builder.CreateBitCast(
          source(index), llvm::FixedVectorType::get(builder.getInt64Ty(), 2)));
    site.polls = true;
    return asBits(builder, call(std::make_shared<WideExchange>(), sizeof(uint64_t), operands));
  }

  void updateFloats(Value *pointer) {
    llvm::SmallVector<Value *> values;
    for (const PtxOperand &element : lifter.elements(instruction.operand(first + 1), lanes))
      values.push_back(lifter.read(element, type));
    llvm::Type *vector =
        llvm::FixedVectorType::get(builder.getIntNTy(type.laneBits), lanes * type.lanes);
    Value *old = call(std::make_shared<FloatUpdate>(operation, type.lane(), lanes * type.bytes()),
                      type.lane().bytes(),
                      {pointer, builder.CreateBitCast(concatenate(builder, values), vector)});
    if (first == 0)
      return;
    const std::vector<PtxOperand> targets = lifter.elements(instruction.operand(0), lanes);
    for (const auto [lane, target] : llvm::enumerate(targets))
      lifter.write(target, partOf(builder, old, type.bits(), lane));
  }

  Lifter &lifter;
  Builder &builder;
  Instruction &instruction;
  std::optional<PtxSpace> space;
  unsigned lanes;
  PtxType type;
  size_t first; ///< The operand that is the address.
  std::string_view operation;
  Site site;
};

void liftUpdate(Lifter &lifter, Instruction &instruction) { Update(lifter, instruction).lift(); }

void liftFence(Lifter &lifter, Instruction &instruction) {
  instruction.acceptOneOf(
      {"mbarrier_init", "sync_restrict::shared::cluster", "sync_restrict::shared::cta"});
  const std::optional<Site> order = takeOrder(instruction);
  Site site = order ? *order
                    : Site{.builtin = std::string(instruction.name),
                           .acquires = true,
                           .releases = true,
                           .scope = takeScope(instruction),
                           .fences = fence::all};
  site.operation = Operation::Fence;
  instruction.expectOperands(0);
  lifter.service(std::move(site), lifter.builder.getVoidTy(), {});
}

constexpr Opcode rows[] = {
    {"atom red", liftUpdate},
    {"fence membar", liftFence},
};

} // namespace

std::span<const Opcode> atomicOpcodes() { return rows; }

} // namespace kloupe::engine::ptx
