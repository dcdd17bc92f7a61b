// tensormap.replace and tensormap.cp_fenceproxy, by which a kernel makes a tensor map of its own.
#include "device/group.h"
#include "front/ptx/async/bulk.h"
#include "front/ptx/service_call.h"
#include "launch/cuda_descriptors.h"

namespace kloupe::engine::ptx {
namespace {

using launch::TensorElement;
using launch::TensorMap;

struct Field {
  std::string_view name;
  size_t offset;
  unsigned size;
  unsigned count = 0; ///< Of an array.
};

constexpr Field fields[] = {
    {"global_address", offsetof(TensorMap, address), 8},
    {"rank", offsetof(TensorMap, rankLessOne), 1},
    {"box_dim", offsetof(TensorMap, box), 4, TensorMap::maxRank},
    {"global_dim", offsetof(TensorMap, sizes), 4, TensorMap::maxRank},
    {"global_stride", offsetof(TensorMap, strides), 8, TensorMap::maxRank - 1},
    {"element_stride", offsetof(TensorMap, elementStrides), 4, TensorMap::maxRank},
    {"elemtype", offsetof(TensorMap, element), 1},
    {"interleave_layout", offsetof(TensorMap, interleave), 1},
    {"swizzle_mode", offsetof(TensorMap, swizzle), 1},
    {"fill_mode", offsetof(TensorMap, fillsWithNan), 1}};

/// PTX numbers three of the types otherwise than the driver does.
uint8_t elementFor(const Instruction &instruction, uint64_t number) {
  constexpr TensorElement from8[] = {TensorElement::FloatFlushed, TensorElement::Double,
                                     TensorElement::BFloat16};
  if (number > static_cast<uint64_t>(TensorElement::TensorFloatFlushed))
    instruction.refuse("tensors of elements below 8 bits");
  return number - 8 < std::size(from8) ? static_cast<uint8_t>(from8[number - 8]) : number;
}

void liftReplace(Lifter &lifter, Instruction &instruction) {
  Builder &builder = lifter.builder;
  const Field *field = std::ranges::find_if(
      fields, [&](const Field &candidate) { return instruction.accept(candidate.name); });
  if (field == std::end(fields))
    instruction.refuse();
  instruction.takeOneOf({"tile"});
  instruction.takeOneOf({"b1024"});
  instruction.takeOneOf({field->size == 8 ? "b64" : "b32"});
  const size_t last = field->count == 0 ? 1 : 2;
  instruction.expectOperands(last + 1);
  const uint64_t index = field->count == 0 ? 0 : instruction.literal(1);
  if (index > std::max(field->count, 1U) - 1)
    fail("a tensor map has no {} number {}", field->name, index);
  if (field->name == "interleave_layout" && instruction.literal(last) != 0)
    instruction.refuse("tensor maps with an interleaved layout");
  llvm::Value *value = field->name == "elemtype"
                           ? builder.getInt8(elementFor(instruction, instruction.literal(last)))
                           : lifter.read(instruction.operand(last), field->size == 8 ? b64 : b32);
  builder.CreateAlignedStore(
      builder.CreateTrunc(value, builder.getIntNTy(field->size * 8)),
      fieldAddress(builder, lifter.pointer(instruction.operand(0), instruction.takeSpace()),
                   field->offset + index * field->size),
      llvm::Align(field->size));
}

struct Publish final : Service {
  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    Staged map(sizeof(TensorMap));
    group.races.order.meet(items, fence::all);
    group.load(site, group.locate(operands.bits(1)), map.whole());
    group.store(site, group.locate(operands.bits(0)), map.whole());
    group.races.order.meet(items, fence::all);
  }
  bool ordersMemory() const override { return true; }
  Usage usage() const override { return {.read = true, .written = true, .copiedInto = true}; }
};

void liftPublish(Lifter &lifter, Instruction &instruction) {
  const std::optional<PtxSpace> to = instruction.takeSpace();
  const std::optional<PtxSpace> from = instruction.takeSpace();
  for (const std::string_view word : {"tensormap::generic", "release", "sync", "aligned"})
    instruction.takeOneOf({word});
  instruction.takeOneOf({"cta", "cluster", "gpu", "sys"});
  instruction.expectOperands(3);
  if (instruction.literal(2) != sizeof(TensorMap))
    fail("a tensor map has 128 bytes, not {}", instruction.literal(2));
  callService(
      lifter, instruction,
      {.operation = Operation::Meet,
       .alignment = 16,
       .party = Party::SubGroup,
       .service = std::make_shared<Publish>()},
      nullptr,
      {lifter.address(instruction.operand(0), to), lifter.address(instruction.operand(1), from)});
}

} // namespace

void liftTensorMap(Lifter &lifter, Instruction &instruction) {
  if (instruction.takeOneOf({"replace", "cp_fenceproxy"}) == "replace")
    liftReplace(lifter, instruction);
  else
    liftPublish(lifter, instruction);
}

} // namespace kloupe::engine::ptx
