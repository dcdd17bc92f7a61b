// Atomics, vload and vstore become plain instructions, which are then checked like the user's own.
#include "compile/halves.h"
#include "front/opencl/builtins.h"

#include <llvm/ADT/StringSwitch.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

std::optional<AtomicRMWInst::BinOp> updateOf(StringRef name, bool isUnsigned, bool isFloat) {
  using Update = AtomicRMWInst;
  return StringSwitch<std::optional<Update::BinOp>>(name)
      .Cases({"add", "inc"}, isFloat ? Update::FAdd : Update::Add)
      .Cases({"sub", "dec"}, isFloat ? Update::FSub : Update::Sub)
      .Cases({"xchg", "exchange"}, Update::Xchg)
      .Case("min", isFloat      ? Update::FMin
                   : isUnsigned ? Update::UMin
                                : Update::Min)
      .Case("max", isFloat      ? Update::FMax
                   : isUnsigned ? Update::UMax
                                : Update::Max)
      .Case("and", Update::And)
      .Case("or", Update::Or)
      .Case("xor", Update::Xor)
      .Default(std::nullopt);
}

/// The instructions are all sequentially consistent. The order that the source asks for goes in the
/// site, where only the race check reads it.
class AtomicLowering {
public:
  AtomicLowering(BuiltinCall &call, StringRef operation)
      : builtin(call), builder(call.builder), name(operation), cell(call.argument(0)),
        isExplicit(name.consume_back("_explicit")) {}

  bool lower() {
    if (name == "init")
      return builtin.finish(builtin.named(builder.CreateStore(builtin.argument(1), cell)));
    if (name == "load") {
      LoadInst *load = builder.CreateLoad(builtin.resultType(), cell);
      load->setAtomic(strongest);
      return builtin.finish(ordered(load, 1));
    }
    if (name == "store")
      return store(builtin.argument(1), 2);
    if (name == "flag_clear")
      return store(builder.getInt32(0), 1);
    if (name == "flag_test_and_set")
      return builtin.finish(
          builder.CreateIsNotNull(ordered(update(AtomicRMWInst::Xchg, builder.getInt32(1)), 1)));
    if (name == "cmpxchg")
      return builtin.finish(builder.CreateExtractValue(
          unordered(exchangeIfEqual(builtin.argument(1), builtin.argument(2))), 0));
    if (name.starts_with("compare_exchange_"))
      return compareExchange();

    const bool isC11 = name.consume_front("fetch_") || name == "exchange";
    const auto operation =
        updateOf(name, builtin.isUnsigned(), builtin.resultType()->isFloatingPointTy());
    if (!operation)
      return false;
    Value *operand = builtin.argumentCount() > 1 ? builtin.argument(1)
                                                 : ConstantInt::get(builtin.resultType(), 1);
    Instruction *old = update(*operation, operand);
    return builtin.finish(isC11 ? ordered(old, 2) : unordered(old));
  }

private:
  static constexpr AtomicOrdering strongest = AtomicOrdering::SequentiallyConsistent;

  Instruction *update(AtomicRMWInst::BinOp operation, Value *operand) {
    return builder.CreateAtomicRMW(operation, cell, operand, {}, strongest);
  }
  Instruction *exchangeIfEqual(Value *expected, Value *desired) {
    return builder.CreateAtomicCmpXchg(cell, expected, desired, {}, strongest, strongest);
  }

  bool store(Value *value, unsigned orderIndex) {
    StoreInst *access = builder.CreateStore(value, cell);
    access->setAtomic(strongest);
    return builtin.finish(ordered(access, orderIndex));
  }

  bool compareExchange() {
    Type *bits = builder.getIntNTy(builtin.argument(2)->getType()->getPrimitiveSizeInBits());
    Value *expected = builtin.named(builder.CreateLoad(bits, builtin.argument(1)));
    Value *outcome =
        ordered(exchangeIfEqual(expected, builder.CreateBitCast(builtin.argument(2), bits)), 3);
    Value *succeeded = builder.CreateExtractValue(outcome, 1);
    Builder failure(ifRarely(builder, builder.CreateNot(succeeded)));
    builtin.named(failure.CreateStore(failure.CreateExtractValue(outcome, 0), builtin.argument(1)));
    return builtin.finish(succeeded);
  }

  Instruction *withOrder(Instruction *access, Site site) {
    site.builtin = builtin.name;
    builtin.build.nameAccess(*access, std::move(site));
    return access;
  }

  /// OpenCL 1.2 has no orders. By convention a fence comes before the atomic that hands data over,
  /// and often none after the one that takes it.
  Instruction *unordered(Instruction *access) {
    return withOrder(access, {.acquires = !builtin.call.use_empty(), .fences = fence::all});
  }

  Instruction *ordered(Instruction *access, unsigned orderIndex) {
    auto order = AtomicOrderingCABI::seq_cst;
    if (isExplicit && isa<ConstantInt>(builtin.argument(orderIndex)))
      order = static_cast<AtomicOrderingCABI>(constantArgument(builtin.call, orderIndex));
    const bool relaxed = order == AtomicOrderingCABI::relaxed;
    const unsigned scopeIndex = orderIndex + (isa<AtomicCmpXchgInst>(access) ? 2 : 1);
    // Only sequential consistency reaches beyond the memory that the atomic is in.
    return withOrder(
        access,
        {.acquires = !relaxed && order != AtomicOrderingCABI::release && !isa<StoreInst>(access),
         .releases = !relaxed && order != AtomicOrderingCABI::acquire && !isa<LoadInst>(access),
         .scope = builtin.scopeAt(scopeIndex, Scope::Device),
         .fences =
             order == AtomicOrderingCABI::seq_cst ? std::optional(fence::all) : std::nullopt});
  }

  BuiltinCall &builtin;
  Builder &builder;
  StringRef name;
  Value *cell;
  bool isExplicit;
};

} // namespace

bool lowerAtomic(BuiltinCall &builtin) {
  StringRef name = builtin.name;
  if (builtin.parameters.empty() || !(name.consume_front("atomic_") || name.consume_front("atom_")))
    return false;
  return builtin.argument(0)->getType()->isPointerTy() && AtomicLowering(builtin, name).lower();
}

bool lowerVectorAccess(BuiltinCall &builtin) {
  Builder &builder = builtin.builder;
  StringRef name = builtin.name;
  const bool isLoad = name.consume_front("vload");
  if (builtin.parameters.empty() || (!isLoad && !name.consume_front("vstore")))
    return false;
  const bool isAligned = name.consume_front("a");
  const bool isHalf = name.starts_with("_half");

  Type *type = isLoad ? builtin.resultType() : builtin.argument(0)->getType();
  Type *stored = isHalf ? type->getWithNewType(builder.getHalfTy()) : type;
  const uint64_t laneSize = stored->getScalarSizeInBits() / 8;
  const uint64_t size = stored->getPrimitiveSizeInBits() / 8;
  const uint64_t stride = isAligned ? PowerOf2Ceil(size) : size;
  const Align alignment(isAligned ? stride : laneSize);

  const unsigned first = isLoad ? 0 : 1;
  Value *index = builder.CreateSExt(builtin.argument(first), builder.getInt64Ty());
  Value *offset = builder.CreateMul(index, builder.getInt64(stride));
  Value *address = builder.Insert(
      GetElementPtrInst::Create(builder.getInt8Ty(), builtin.argument(first + 1), offset));
  if (isLoad) {
    Value *value = builtin.named(builder.CreateAlignedLoad(stored, address, alignment));
    return builtin.finish(isHalf ? builder.CreateFPExt(value, type) : value);
  }
  Value *value =
      isHalf ? compile::roundToHalf(builder, builtin.argument(0), name) : builtin.argument(0);
  return builtin.finish(builtin.named(builder.CreateAlignedStore(value, address, alignment)));
}

} // namespace kloupe::engine
