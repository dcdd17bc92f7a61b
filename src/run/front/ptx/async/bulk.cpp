#include "front/ptx/async/bulk.h"

#include "front/ptx/async/mbarrier.h"
#include "front/ptx/async/reduction.h"
#include "front/ptx/async/tensor_box.h"
#include "support/text.h"

#include <cmath>

namespace kloupe::engine::ptx {
namespace {

using launch::TensorElement;
using launch::TensorMap;

constexpr uint32_t chunkBytes = 16;
constexpr uint32_t tensorAlignment = 128;

/// Bytes of one side of a copy, and where they are among the staged ones.
struct Run {
  uint64_t address;
  size_t start;
  uint32_t size;
};

/// One side of a copy. Its runs are checked against the object that `base` leads to.
struct Side {
  uint64_t base = 0;
  std::vector<Run> runs;

  void add(const Run &run) {
    Run *last = runs.empty() ? nullptr : &runs.back();
    if (last && last->address + last->size == run.address && last->start + last->size == run.start)
      last->size += run.size;
    else
      runs.push_back(run);
  }
};

struct Plan {
  Side source;
  Side target;
  size_t size = 0;
  std::optional<TensorMap> map;
};

Reduction reductionFor(Reduction::Operator what, TensorElement element) {
  constexpr PtxType u32{PtxType::Unsigned, 32};
  constexpr PtxType u64{PtxType::Unsigned, 64};
  // In the order of TensorElement.
  constexpr PtxType types[] = {{PtxType::Unsigned, 8},
                               {PtxType::Unsigned, 16},
                               u32,
                               s32,
                               u64,
                               {PtxType::Signed, 64},
                               f16,
                               f32,
                               f64,
                               bf16,
                               f32,
                               f32,
                               f32};
  return {what, types[static_cast<size_t>(element)],
          element == TensorElement::FloatFlushed || element == TensorElement::TensorFloatFlushed};
}

void roundToTensorFloat(std::span<uint8_t> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint32_t)) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[at], sizeof bits);
    if (!std::isnan(std::bit_cast<float>(bits)))
      bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
    std::memcpy(&bytes[at], &bits, sizeof bits);
  }
}

class BulkCopy final : public FlyingService {
public:
  /// For a tensor, the global side is its map, and the size is its coordinates.
  enum Operand : uint8_t { Target, Source, Size, Barrier, Ranks, Offsets };

  explicit BulkCopy(bool leaves)
      : FlyingService(leaves ? "cp.async.bulk.wait_group" : "mbarrier.try_wait", leaves),
        toGlobal(leaves) {}

  const bool toGlobal;
  bool isTensor = false;
  bool isIm2col = false;
  bool multicasts = false;
  std::optional<Reduction> reduction;
  uint32_t barrierSite = 0;
  uint32_t reductionSite = 0;

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    const Plan plan =
        isTensor ? planTensor(group, site, operands) : planBytes(group, site, operands);
    Staged staged(plan.source.runs.empty() && plan.target.runs.empty() ? 0 : plan.size);
    Flights reads = fetch(group, site, plan, staged);
    if (toGlobal) {
      Queues::of(group).add(group, Traffic::BulkReads, reads);
      Queues::of(group).add(group, Traffic::BulkWrites, deliver(group, site, plan, staged, 0));
      return;
    }
    const uint64_t ranks = multicasts ? operands.bits(Ranks) : 1;
    if (ranks >> group.cluster.size() != 0)
      complain(group, site, FindingKind::OutOfBoundsWrite,
               fmt::format("has the mask {:#x}, and the cluster has {}", ranks,
                           counted(group.cluster.size(), "block")));
    for (uint64_t rank = 0; rank < group.cluster.size(); ++rank) {
      if ((ranks >> rank & 1) == 0)
        continue;
      Flights flights = deliver(group, site, plan, staged, shiftTo(group, plan.target.base, rank));
      llvm::append_range(flights, std::exchange(reads, {}));
      const uint64_t barrier = operands.bits(Barrier);
      changeBarrier(
          group, barrierSite, barrier + shiftTo(group, barrier, rank),
          {.transactions = -static_cast<int64_t>(plan.size), .flights = std::move(flights)});
    }
  }

  Usage usage() const override {
    return {.read = true,
            .written = true,
            .atomic = !toGlobal || reduction,
            .copiedInto = true,
            .granule = reduction ? 2 : barrierUsage.granule};
  }

private:
  static void complain(Group &group, uint32_t site, FindingKind kind, std::string_view problem) {
    group.report(kind, site, [&](Finding &finding) {
      finding.message = fmt::format("`{}` {}", group.info.sites[site].builtin, problem);
    });
  }

  /// What takes a shared address to the same place in another block.
  uint64_t shiftTo(const Group &group, uint64_t address, uint64_t rank) const {
    const uint64_t stride = group.info.peerStride;
    return multicasts && stride != 0 ? (rank + 1 - address / stride % 32) * stride : 0;
  }

  static Plan planBytes(Group &group, uint32_t site, const Operands &operands) {
    const uint32_t size = operands.bits(Size);
    Plan plan{{operands.bits(Source)}, {operands.bits(Target)}, size};
    if (size % chunkBytes != 0)
      complain(group, site, FindingKind::Misaligned,
               fmt::format("copies {} bytes, which is no multiple of 16", size));
    else if (size != 0 && group.checkAccess(site, group.locate(plan.source.base), size, false) &&
             group.checkAccess(site, group.locate(plan.target.base), size, true))
      for (Side *side : {&plan.source, &plan.target})
        side->add({side->base, 0, size});
    return plan;
  }

  Plan planTensor(Group &group, uint32_t site, const Operands &operands) const {
    const auto numbers = [&](Operand operand) {
      std::vector<int32_t> list;
      for (unsigned lane = 0; operand < operands.size() && lane < operands.shape(operand).lanes;
           ++lane)
        list.push_back(static_cast<int32_t>(operands.bits(operand, lane)));
      return list;
    };
    const std::vector<int32_t> coordinates = numbers(Size);
    const Location home = group.locate(operands.bits(toGlobal ? Target : Source));
    std::array<uint8_t, sizeof(TensorMap)> bytes{};
    if (!group.load(site, home, {bytes}))
      return {};
    const auto map = std::bit_cast<TensorMap>(bytes);
    if (const std::string fault = faultOf(map, coordinates.size(), isIm2col); !fault.empty()) {
      complain(group, site, FindingKind::Misaligned, "is given a tensor map that " + fault);
      return {};
    }

    Side shared{operands.bits(toGlobal ? Source : Target)};
    Side global{map.address};
    size_t size = 0;
    for (const BoxPiece &piece : piecesOf(map, coordinates, numbers(Offsets), shared.base)) {
      if (!piece.isOutside)
        global.add({piece.global, size, piece.size});
      if (!piece.isOutside || !toGlobal)
        shared.add({piece.shared, size, piece.size});
      size += piece.size;
    }
    if (shared.base % tensorAlignment != 0)
      complain(group, site, FindingKind::Misaligned,
               "is given an address in shared memory that is no multiple of 128");
    return toGlobal ? Plan{shared, global, size, map} : Plan{global, shared, size, map};
  }

  Flights fetch(Group &group, uint32_t site, const Plan &plan, Staged &staged) const {
    const bool converts = plan.map && !toGlobal;
    // This is a NaN in each of the float types.
    for (size_t at = 0; converts && plan.map->fillsWithNan && at < staged.bytes.size(); ++at)
      staged.bytes[at] = at % 2 == 0 ? 0xf7 : 0x7f;
    Flights flights;
    const Location base = group.locate(plan.source.base);
    for (const Run &run : plan.source.runs) {
      const Location at{base.object, base.offset + run.address - plan.source.base};
      const Carried part = staged.part(run.start, run.size);
      if (group.load(site, at, part) && at.object.space == Space::Local)
        takeOff(group, site, at, run.size, flights);
      if (converts && plan.map->element >= TensorElement::TensorFloat)
        roundToTensorFloat(part.bytes);
    }
    return flights;
  }

  Flights deliver(Group &group, uint32_t site, const Plan &plan, Staged &staged,
                  uint64_t shift) const {
    Flights flights;
    const Location base = group.locate(plan.target.base + shift);
    for (const Run &run : plan.target.runs) {
      const Location at{base.object, base.offset + run.address - plan.target.base};
      const Carried part = staged.part(run.start, run.size);
      if (reduction)
        reduce(group, reductionSite, at,
               plan.map ? reductionFor(reduction->what, plan.map->element) : *reduction, part);
      else if (group.store(site, at, part))
        takeOff(group, site, at, run.size, flights);
    }
    return flights;
  }
};

/// The `{x, y}` of `[map, {x, y}]`.
const PtxOperand &coordinatesOf(const Instruction &instruction, const PtxOperand &address) {
  if (address.kind != PtxOperand::Address || address.parts.size() != 2)
    fail("{} needs an operand such as [map, {{x, y}}]", instruction.mnemonic);
  return address.parts.back();
}

} // namespace

void liftBulkCopy(Lifter &lifter, Instruction &instruction, bool reduces) {
  Builder &builder = lifter.builder;
  const bool isTensor = instruction.accept("tensor");
  const std::optional<PtxSpace> to = instruction.takeSpace();
  const std::optional<PtxSpace> from = instruction.takeSpace();
  const auto copy = std::make_shared<BulkCopy>(
      instruction.takeOneOf({"mbarrier::complete_tx::bytes", "bulk_group"}) == "bulk_group");
  instruction.takeCacheHints();
  instruction.accept("cta_group::1");
  copy->isTensor = isTensor;
  copy->multicasts = instruction.accept("multicast::cluster");
  if (reduces) {
    instruction.accept("noftz");
    copy->reduction = isTensor ? Reduction{takeOperator(instruction)} : takeReduction(instruction);
    copy->reductionSite = addAccess(lifter, instruction, {.operation = Operation::AtomicWrite});
  }

  std::vector<llvm::Value *> operands{lifter.address(instruction.operand(0), to),
                                      lifter.address(instruction.operand(1), from)};
  size_t next = 2;
  unsigned rank = 0;
  if (isTensor) {
    rank = instruction.takeOneOf({"1d", "2d", "3d", "4d", "5d"}).front() - '0';
    copy->isIm2col =
        instruction.acceptOneOf({"tile", "im2col", "im2col_no_offs"}).starts_with("im");
    if (copy->isIm2col && rank < 3)
      fail("im2col needs a tensor of three or more dimensions");
    const PtxOperand &tensor = instruction.operand(copy->toGlobal ? 0 : 1);
    operands[copy->toGlobal ? 0 : 1] = lifter.address(tensor, std::nullopt);
    operands.push_back(readRegisters(lifter, coordinatesOf(instruction, tensor), rank));
  } else {
    operands.push_back(lifter.read(instruction.operand(next++), b32));
  }
  if (!copy->toGlobal) {
    copy->barrierSite = addBarrierAccess(lifter, instruction);
    operands.push_back(lifter.address(instruction.operand(next++), to));
    llvm::Value *offsets = copy->isIm2col
                               ? readRegisters(lifter, instruction.operand(next++), rank - 2, b16)
                               : nullptr;
    operands.push_back(copy->multicasts ? lifter.read(instruction.operand(next++), b16)
                                        : builder.getInt16(0));
    if (offsets)
      operands.push_back(offsets);
  }
  instruction.expectOperands(next);
  callService(lifter, instruction,
              {.operation = Operation::Call, .alignment = chunkBytes, .service = copy}, nullptr,
              operands);
}

} // namespace kloupe::engine::ptx
