// When a tile is smaller than the block, several threads hold each element. Only the one whose
// number has certain bits clear stores it. So for each load, this finds the bits of %tid.x that are
// clear in every thread in which its value can have an effect.
#include "front/ptx/idle_threads.h"

#include "device/group.h"
#include "front/ptx/kernel_lifter.h"
#include "kernel/counting_plan.h"
#include "support/text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kloupe::engine::ptx {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned deepestCondition = 8;
constexpr uint32_t noEffect = UINT32_MAX;

/// Tells the race check of a load that has been made. Its operand is the address.
struct NoteLoad final : Service, CountedService {
  uint32_t access = 0;
  uint64_t size = 0;

  void run(Group &group, uint32_t site, Items items) const override {
    const Location at = group.locate(group.operands(site, items.front()).bits(0));
    if (at.offset > at.object.size || size > at.object.size - at.offset || at.offset % size != 0)
      return;
    group.noteRead(access, at, size);
    if (at.object.races)
      group.races.read(access, at.object, at.offset, size);
  }

  Usage usage() const override { return {.read = true, .granule = size}; }
};

/// The bits of %tid.x that are clear if these bits of the value are.
uint32_t clearedBy(Value *value, uint32_t bits, unsigned depth) {
  Value *left = nullptr;
  Value *right = nullptr;
  uint64_t number = 0;
  if (isa<Argument>(value)) // The only integer that Build::item takes.
    return bits;
  if (++depth > deepestCondition)
    return 0;
  if (match(value, m_And(m_Value(left), m_ConstantInt(number))))
    return clearedBy(left, bits & number, depth);
  if (match(value, m_LShr(m_Value(left), m_ConstantInt(number))) && number < 32)
    return clearedBy(left, bits << number, depth);
  if (match(value, m_Or(m_Value(left), m_Value(right))))
    return clearedBy(left, bits, depth) | clearedBy(right, bits, depth);
  return 0;
}

/// The same if the condition holds.
uint32_t clearedIf(Value *condition, unsigned depth = 0) {
  Value *left = nullptr;
  Value *right = nullptr;
  uint64_t limit = 0;
  if (++depth > deepestCondition)
    return 0;
  if (match(condition, m_And(m_Value(left), m_Value(right))))
    return clearedIf(left, depth) | clearedIf(right, depth);
  if (match(condition, m_SpecificICmp(CmpInst::ICMP_EQ, m_Value(left), m_Zero())))
    return clearedBy(left, UINT32_MAX, depth);
  if (match(condition, m_SpecificICmp(CmpInst::ICMP_ULT, m_Value(left), m_ConstantInt(limit))))
    return clearedBy(left, -PowerOf2Ceil(limit), depth);
  return 0;
}

class IdleLoads {
public:
  IdleLoads(Build &state, uint32_t threads) : build(state), allBits(PowerOf2Ceil(threads) - 1) {}

  void run() {
    const std::vector<llvm::Instruction *> instructions = instructionsOf(*build.item);
    for (llvm::Instruction *instruction : instructions)
      everywhere &= clearAt(*instruction);
    std::vector<std::pair<LoadInst *, uint32_t>> idle;
    for (llvm::Instruction *instruction : instructions) {
      auto *load = dyn_cast<LoadInst>(instruction);
      if (!load || !load->isSimple() || load->getPointerAddressSpace() != globalSpace)
        continue;
      if (const uint32_t bits = clearAtUsesOf(*load); bits != 0 && bits <= allBits)
        idle.emplace_back(load, bits);
    }
    for (const auto &[load, bits] : idle)
      excuse(*load, bits);
  }

private:
  uint32_t clearIn(BasicBlock &block) const {
    BasicBlock *before = block.getSinglePredecessor();
    auto *branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
    return branch && branch->isConditional() && branch->getSuccessor(0) == &block
               ? clearedIf(branch->getCondition()) & allBits
               : 0;
  }

  bool hasEffect(const llvm::Instruction &instruction) const {
    if (markerOf(&instruction) == Marker::Service)
      return build.info.sites[constantArgument(cast<CallInst>(instruction), 0)].operation !=
             Operation::Barrier;
    const auto *store = dyn_cast<StoreInst>(&instruction);
    if (!store)
      return instruction.isAtomic();
    const unsigned space = store->getPointerAddressSpace();
    return isKernelPointer(store->getPointerOperandType()) && space != localSpace &&
           !isa<AllocaInst>(store->getPointerOperand());
  }

  uint32_t clearAt(llvm::Instruction &instruction) const {
    if (const std::optional<uint64_t> partners = tagOf(instruction, butterflyTag))
      return ~*partners;
    return hasEffect(instruction) ? clearIn(*instruction.getParent()) : noEffect;
  }

  uint32_t clearAtUsesOf(LoadInst &load) const {
    uint32_t bits = noEffect;
    SmallSetVector<llvm::Instruction *, 16> reached;
    reached.insert(&load);
    for (size_t next = 0; next < reached.size() && bits != 0; ++next) {
      llvm::Instruction &use = *reached[next];
      bits &= clearAt(use);
      // What decides a branch, or goes into the thread's own memory, may reach anything.
      if (use.isTerminator() || (isa<StoreInst>(use) && !hasEffect(use)))
        bits &= everywhere;
      for (User *user : use.users())
        reached.insert(cast<llvm::Instruction>(user));
    }
    return bits;
  }

  void excuse(LoadInst &load, uint32_t bits) {
    setTag(load, tag::lanes, 0); // Only its bounds are still checked.
    Builder builder(load.getNextNode());
    Value *matters = builder.CreateIsNull(builder.CreateAnd(build.itemIndex(), bits));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(matters, builder.GetInsertPoint(), false));
    builder.SetCurrentDebugLocation(load.getDebugLoc());
    const auto service = std::make_shared<NoteLoad>();
    service->access = build.addSite(builder, {.operation = Operation::Read});
    service->size = load.getAlign().value();
    build.createService(builder, {.operation = Operation::Call, .service = service},
                        builder.getVoidTy(), load.getPointerOperand());
  }

  Build &build;
  uint32_t allBits;
  uint32_t everywhere = noEffect;
};

} // namespace

std::optional<uint32_t> tileThreads(const Routine &kernel) {
  const auto required = kernel.body.tuning.find("reqntid");
  if (required == kernel.body.tuning.end() || required->second.empty() ||
      any_of(drop_begin(required->second), [](uint64_t size) { return size != 1; }))
    return std::nullopt;
  return required->second.front();
}

bool defersDivisions(const LinkedProgram &program, const Routine &kernel) {
  const auto mayDivideByZero = [](const PtxStatement &statement) {
    const std::string_view divisor =
        trim(statement.operands.substr(statement.operands.rfind(',') + 1));
    return (statement.opcode.starts_with("div.") || statement.opcode.starts_with("rem.")) &&
           statement.opcode.find(".f") == std::string_view::npos &&
           divisor.find_first_of("123456789") != 0;
  };
  return tileThreads(kernel) && any_of(program.routines, [&](const Routine &routine) {
           return (&routine == &kernel || !routine.function.kernel) &&
                  any_of(routine.body.statements, mayDivideByZero);
         });
}

Value *missingQuotient(Lifter &lifter, Type *type) {
  Builder &builder = lifter.builder;
  KernelInfo &info = lifter.build.info;
  const uint32_t site = lifter.build.addSite(builder, {.operation = Operation::DivisionByZero});
  info.variables.push_back({.kind = Variable::Kind::Quotient,
                            .name = "a division by zero",
                            .place = info.sites[site].place,
                            .site = site});
  return createMarker(builder, Marker::Unset, type, builder.getInt32(info.variables.size() - 1));
}

void excuseIdleLoads(Build &build, uint32_t threads) { IdleLoads(build, threads).run(); }

} // namespace kloupe::engine::ptx
