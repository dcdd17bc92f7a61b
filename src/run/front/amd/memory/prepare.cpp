// Reads what a memory instruction does from the words of its name, which every generation builds
// from the same few: buffer_load_sbyte_d16_hi, ds_storexchg_2addr_rtn_b64,
// global_atomic_max_num_f32.
#include "front/amd/memory/transfer.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::amd {
namespace {

using model::Access;
using Addressing = Transfer::Addressing;
using Element = Transfer::Element;

struct Size {
  std::string_view words;
  uint8_t bytes;
  Element element = Element::Unsigned;
};

constexpr Size sizes[] = {{"ubyte byte u8 b8", 1},       {"sbyte i8", 1, Element::Signed},
                          {"ushort short u16 b16", 2},   {"sshort i16", 2, Element::Signed},
                          {"dword b32 u32", 4},          {"i32", 4, Element::Signed},
                          {"f32", 4, Element::Float},    {"f16", 4, Element::Halves},
                          {"bf16", 4, Element::Bfloats}, {"dwordx2 b64 u64", 8},
                          {"i64", 8, Element::Signed},   {"f64", 8, Element::Float},
                          {"dwordx3 b96", 12},           {"dwordx4 b128", 16},
                          {"dwordx8 b256", 32},          {"dwordx16 b512", 64}};

struct Atomic {
  std::string_view words;
  AtomicKind kind;
};

constexpr Atomic atomics[] = {{"swap wrxchg* storexchg", AtomicKind::Swap},
                              {"cmpswap fcmpswap cmpst cmpstore", AtomicKind::CompareSwap},
                              {"add", AtomicKind::Add},
                              {"sub", AtomicKind::Subtract},
                              {"rsub", AtomicKind::SubtractReversed},
                              {"cond", AtomicKind::SubtractIfFits},
                              {"csub clamp", AtomicKind::SubtractToZero},
                              {"min smin umin fmin", AtomicKind::Min},
                              {"max smax umax fmax", AtomicKind::Max},
                              {"and", AtomicKind::And},
                              {"or", AtomicKind::Or},
                              {"xor", AtomicKind::Xor},
                              {"mskor", AtomicKind::MaskOr},
                              {"inc", AtomicKind::Increment},
                              {"dec", AtomicKind::Decrement},
                              {"wrap", AtomicKind::Wrap}};

std::optional<Addressing> addressingOf(std::string_view name) {
  static constexpr std::pair<std::string_view, Addressing> prefixes[] = {
      {"s_load_* s_store_* s_atomic_*", Addressing::Scalar},
      {"s_buffer_*", Addressing::ScalarBuffer},
      {"ds_*", Addressing::Local},
      {"flat_*", Addressing::Flat},
      {"global_*", Addressing::Global},
      {"scratch_*", Addressing::Scratch},
      {"buffer_* tbuffer_*", Addressing::Buffer}};
  for (auto [names, addressing] : prefixes)
    if (isOneOf(name, names))
      return addressing;
  return std::nullopt;
}

/// False if the word is not known.
bool readWord(std::string_view word, Transfer &transfer) {
  if (auto size =
          std::ranges::find_if(sizes, [&](const Size &row) { return isOneOf(word, row.words); });
      size != std::end(sizes)) {
    transfer.bytes = size->bytes;
    transfer.element = size->element;
  } else if (auto atomic = std::ranges::find_if(
                 atomics, [&](const Atomic &row) { return isOneOf(word, row.words); });
             atomic != std::end(atomics)) {
    transfer.access = Access::Atomic;
    if (transfer.atomic != AtomicKind::SubtractIfFits)
      transfer.atomic = atomic->kind;
    transfer.bytes = 4;
    transfer.element = isOneOf(word, "smin smax") ? Element::Signed
                       : word[0] == 'f'           ? Element::Float
                                                  : Element::Unsigned;
  } else if (isOneOf(word, "load read read2*")) {
    transfer.access = Access::Load;
  } else if (isOneOf(word, "store write write2*")) {
    transfer.access = Access::Store;
  } else if (isOneOf(word, "x xy xyz xyzw")) {
    transfer.channels = word.size();
    transfer.bytes = 16;
  } else if (word == "x2") {
    transfer.bytes = 8;
  } else if (word == "d16" || word == "hi") {
    transfer.half = word == "hi" ? model::AmdPart::HighHalf : model::AmdPart::LowHalf;
  } else {
    transfer.addsLane |= word == "addtid";
    transfer.fromLds |= word == "src2";
    return isOneOf(word, "addtid src2 buffer atomic rtn format lds num pk 2addr stride64");
  }
  return true;
}

void takeOperands(Transfer &transfer, const model::AmdOperands &operands, const Target &target) {
  const model::AmdMemoryOperands &memory = operands.memory;
  transfer.result = target.operandOf(operands.result);
  transfer.address = target.operandOf(memory.address);
  transfer.base = target.operandOf(memory.base);
  transfer.scalarOffset = target.operandOf(memory.scalarOffset);
  transfer.data = {target.operandOf(memory.data[0]), target.operandOf(memory.data[1])};
  if (transfer.channels <= 1)
    transfer.result.part = transfer.data[0].part = transfer.half;
  if (transfer.access != Access::Atomic || transfer.atomic != AtomicKind::CompareSwap)
    return;
  const unsigned words = transfer.bytes / 4;
  if (contains(operands.name, "cmpst_")) {
    std::swap(transfer.data[0], transfer.data[1]);
  } else if (!transfer.data[1] && transfer.data[0].count == 2 * words) {
    transfer.data[1] = transfer.data[0].word(words);
    transfer.data[0].count = transfer.data[1].count = words;
    transfer.result.count = std::min<unsigned>(transfer.result.count, words);
  }
}

/// Whether the registers are those that the name promises, as words made at random need not be.
bool isComplete(const Transfer &transfer, bool toLds) {
  const bool isScalar = transfer.addressing <= Addressing::ScalarBuffer;
  const unsigned words = transfer.channels != 0 ? 1 : (transfer.bytes + 3) / 4;
  auto holds = [&](const Operand &operand, unsigned count) {
    return (isScalar ? operand.isScalar() : operand.isVector()) && operand.count >= count;
  };
  const bool hasDescriptor =
      transfer.addressing == Addressing::Buffer || transfer.addressing == Addressing::ScalarBuffer;
  if (hasDescriptor && (!transfer.base.isScalar() || transfer.base.count != 4))
    return false;
  if (transfer.result && !holds(transfer.result, transfer.pairStride != 0 ? 2 * words : words))
    return false;
  if (transfer.access == Access::Load)
    return transfer.result || toLds;
  return transfer.fromLds || (holds(transfer.data[0], words) &&
                              (transfer.pairStride == 0 || holds(transfer.data[1], words)));
}

} // namespace

bool prepareMemory(Step &step, const Target &target) {
  const model::AmdOperands &operands = *step.operands;
  const std::string &name = operands.name;
  if (operands.encoding == model::AmdEncoding::Image)
    step.refusal = "image instructions";
  else if (operands.encoding == model::AmdEncoding::Interpolate ||
           operands.encoding == model::AmdEncoding::Export)
    step.refusal = "graphics instructions";
  else if (operands.memory.gds)
    step.refusal = "GDS";
  else if (operands.memory.faultStatus)
    step.refusal = "tfe";
  if (!step.refusal.empty())
    return true;
  std::optional<Addressing> addressing = operands.isVectorAlu() ? std::nullopt : addressingOf(name);
  if (!addressing)
    return false;

  Transfer transfer{.addressing = *addressing};
  if (isOneOf(name, "ds_append ds_consume") && operands.result.isVector()) {
    step.transfer = {.access = Access::Atomic,
                     .addressing = Addressing::Local,
                     .bytes = 4,
                     .atomic = name == "ds_append" ? AtomicKind::Add : AtomicKind::Subtract,
                     .result = target.operandOf(operands.result)};
    step.run = runCounter;
    return true;
  }
  const std::vector<std::string_view> words = split(name, '_');
  for (std::string_view word : std::span(words).subspan(1))
    if (!readWord(word, transfer))
      return false;
  if (transfer.fromLds)
    transfer.access = Access::Atomic;
  if (isOneOf(name, "ds_read2* ds_write2* ds_wrxchg2*") || contains(name, "2addr"))
    transfer.pairStride =
        transfer.bytes * (contains(name, "st64") || contains(name, "stride64") ? 64 : 1);
  takeOperands(transfer, operands, target);
  if (transfer.access == Access::None || transfer.bytes == 0 ||
      !isComplete(transfer, operands.memory.toLds))
    return false;
  step.transfer = transfer;
  step.run = *addressing <= Addressing::ScalarBuffer ? runScalarTransfer
                                                     : chooseVectorTransfer(transfer, target);
  return true;
}

} // namespace kloupe::amd
