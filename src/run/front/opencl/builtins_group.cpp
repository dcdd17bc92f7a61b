// The work-item functions, and those that a work-group or sub-group runs together.
#include "front/opencl/builtins.h"
#include "front/opencl/narrow_pointers.h"

#include <llvm/ADT/StringSwitch.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

using abi::Context;

class Queries {
public:
  explicit Queries(BuiltinCall &builtin) : build(builtin.build), builder(builtin.builder) {}

  Value *count(size_t field) {
    return loadFixed(builder, builder.getInt32Ty(), build.context(), field);
  }

  Value *along(size_t field, Value *dimension) {
    return element(builder.getInt64Ty(), build.context(), field, dimension);
  }

  Value *localId(Value *dimension) {
    Value *ids = loadFixed(builder, build.context()->getType(), build.context(),
                           offsetof(Context, localIds));
    Value *own = builder.CreateGEP(ArrayType::get(builder.getInt16Ty(), 4), ids, localIndex());
    return builder.CreateZExt(element(builder.getInt16Ty(), own, 0, dimension),
                              builder.getInt64Ty());
  }

  Value *globalId(Value *dimension) {
    return builder.CreateAdd(along(offsetof(Context, firstGlobalId), dimension),
                             localId(dimension));
  }

  Value *localIndex() { return builder.CreateZExt(build.itemIndex(), builder.getInt64Ty()); }

  Value *globalIndex() {
    Value *index = builder.getInt64(0);
    for (int axis = 2; axis >= 0; --axis) {
      Value *dimension = builder.getInt32(axis);
      Value *id =
          builder.CreateSub(globalId(dimension), along(offsetof(Context, globalOffset), dimension));
      index = builder.CreateAdd(
          builder.CreateMul(index, along(offsetof(Context, globalSize), dimension)), id);
    }
    return index;
  }

  Value *subGroupQuery(StringRef name) {
    Value *size = count(offsetof(Context, subGroupSize));
    Value *item = build.itemIndex();
    const auto subGroupsOf = [&](size_t items) {
      Value *last = builder.CreateSub(count(items), builder.getInt32(1));
      return builder.CreateAdd(builder.CreateUDiv(last, size), builder.getInt32(1));
    };
    if (name == "get_sub_group_id")
      return builder.CreateUDiv(item, size);
    if (name == "get_sub_group_local_id")
      return builder.CreateURem(item, size);
    if (name == "get_num_sub_groups")
      return subGroupsOf(offsetof(Context, items));
    if (name == "get_enqueued_num_sub_groups")
      return subGroupsOf(offsetof(Context, enqueuedItems));
    if (name == "get_max_sub_group_size")
      return size;
    if (name != "get_sub_group_size")
      return nullptr;
    Value *first = builder.CreateSub(item, builder.CreateURem(item, size));
    return builder.CreateBinaryIntrinsic(Intrinsic::umin, size,
                                         builder.CreateSub(count(offsetof(Context, items)), first));
  }

private:
  Value *element(Type *type, Value *base, size_t field, Value *dimension) {
    Value *beyond = builder.getInt32(3);
    Value *index =
        builder.CreateSelect(builder.CreateICmpULT(dimension, beyond), dimension, beyond);
    return loadFixed(builder, type, builder.CreateGEP(type, base, index), field);
  }

  Build &build;
  Builder &builder;
};

Value *query(BuiltinCall &builtin) {
  Queries queries(builtin);
  const StringRef name = builtin.name;
  const std::optional<size_t> field =
      StringSwitch<std::optional<size_t>>(name)
          .Case("get_global_size", offsetof(Context, globalSize))
          .Case("get_global_offset", offsetof(Context, globalOffset))
          .Case("get_local_size", offsetof(Context, localSize))
          .Case("get_enqueued_local_size", offsetof(Context, enqueuedLocalSize))
          .Case("get_num_groups", offsetof(Context, groupCount))
          .Case("get_group_id", offsetof(Context, groupId))
          .Default(std::nullopt);
  if (field)
    return queries.along(*field, builtin.argument(0));
  if (name == "get_global_id")
    return queries.globalId(builtin.argument(0));
  if (name == "get_local_id")
    return queries.localId(builtin.argument(0));
  if (name == "get_work_dim")
    return queries.count(offsetof(Context, dimensions));
  if (name == "get_local_linear_id")
    return queries.localIndex();
  if (name == "get_global_linear_id")
    return queries.globalIndex();
  return name.contains("sub_group") ? queries.subGroupQuery(name) : nullptr;
}

/// A barrier or fence, whose first argument is its flags.
bool lowerWithFences(BuiltinCall &builtin, Site site) {
  SmallVector<Value *> operands;
  if (const auto *flags = dyn_cast<ConstantInt>(builtin.argument(0)))
    site.fences = flags->getZExtValue();
  else
    operands.push_back(builtin.argument(0));
  return builtin.finish(builtin.service(std::move(site), builtin.resultType(), operands));
}

bool lowerFence(BuiltinCall &builtin) {
  Site site{.operation = Operation::Fence,
            .acquires = builtin.name != "write_mem_fence",
            .releases = builtin.name != "read_mem_fence",
            .scope = builtin.scopeAt(2, Scope::Device)};
  if (builtin.name == "atomic_work_item_fence") {
    if (const auto *order = dyn_cast<ConstantInt>(builtin.argument(1))) {
      const auto ordering = static_cast<AtomicOrderingCABI>(order->getZExtValue());
      const bool relaxed = ordering == AtomicOrderingCABI::relaxed;
      site.acquires = !relaxed && ordering != AtomicOrderingCABI::release;
      site.releases = !relaxed && ordering != AtomicOrderingCABI::acquire;
    }
  }
  return lowerWithFences(builtin, std::move(site));
}

launch::Scalar scalarOf(const Type *type, bool isUnsigned) {
  using launch::Scalar;
  switch (type->getPrimitiveSizeInBits()) {
  case 8:
    return isUnsigned ? Scalar::UChar : Scalar::Char;
  case 16:
    return isUnsigned ? Scalar::UShort : Scalar::Short;
  case 32:
    return type->isFloatTy() ? Scalar::Float : isUnsigned ? Scalar::UInt : Scalar::Int;
  default:
    return type->isDoubleTy() ? Scalar::Double : isUnsigned ? Scalar::ULong : Scalar::Long;
  }
}

/// `name` is what follows "work_group_" or "sub_group_".
bool lowerCollective(BuiltinCall &builtin, StringRef name, Site site) {
  Builder &builder = builtin.builder;
  if (builtin.argumentCount() == 0 || builtin.argument(0)->getType() != builtin.resultType() ||
      builtin.resultType()->isVectorTy())
    return false;
  SmallVector<Value *> operands(builtin.call.args());
  if (name == "all" || name == "any") {
    operands[0] = builder.CreateZExt(builder.CreateIsNotNull(operands[0]), builder.getInt32Ty());
    name = name == "all" ? "reduce_min" : "reduce_max";
  }
  if (name == "broadcast") {
    site.operation = Operation::Broadcast;
  } else {
    const auto [form, combine] = name.rsplit('_');
    if (!is_contained({"reduce", "scan_inclusive", "scan_exclusive"}, form) ||
        !is_contained({"add", "min", "max"}, combine))
      return false;
    site.operation = form == "reduce"           ? Operation::Reduce
                     : form == "scan_inclusive" ? Operation::ScanInclusive
                                                : Operation::ScanExclusive;
    site.combine = combine == "add" ? Combine::Add : combine == "min" ? Combine::Min : Combine::Max;
  }
  const bool isHalf = builtin.resultType()->isHalfTy();
  if (isHalf)
    operands[0] = builder.CreateFPExt(operands[0], builder.getFloatTy());
  site.scalar = scalarOf(operands[0]->getType(), builtin.isUnsigned());
  Value *result = builtin.service(std::move(site), operands[0]->getType(), operands);
  return builtin.finish(isHalf ? builder.CreateFPTrunc(result, builtin.resultType()) : result);
}

/// The operands are the destination, the source, the count, the stride and the event.
bool lowerAsyncCopy(BuiltinCall &builtin) {
  // The first parameter reads like "PU3AS3Dv4_f".
  StringRef element = builtin.parameters.substr(StringRef("PU3AS3").size());
  unsigned lanes = 1;
  if (element.consume_front("Dv") && !element.consumeInteger(10, lanes))
    element = element.drop_front();
  const uint64_t laneSize = StringRef("cha").contains(element.front())   ? 1
                            : StringRef("stD").contains(element.front()) ? 2
                            : StringRef("ijf").contains(element.front()) ? 4
                                                                         : 8;
  const uint64_t size = laneSize * PowerOf2Ceil(lanes);
  SmallVector<Value *> operands(builtin.call.args());
  if (operands.size() == 4)
    operands.insert(operands.begin() + 3, builtin.builder.getInt64(1));
  return builtin.finish(builtin.service({.operation = Operation::AsyncCopy,
                                         .size = size,
                                         .alignment = size,
                                         .threeLanes = lanes == 3},
                                        builtin.resultType(), operands));
}

} // namespace

Value *subGroupQuery(BuiltinCall &builtin, StringRef name) {
  return Queries(builtin).subGroupQuery(name);
}

bool lowerWorkItemFunction(BuiltinCall &builtin) {
  if (!builtin.name.starts_with("get_") || builtin.parameters.empty())
    return false;
  Value *answer = query(builtin);
  if (answer && hasNarrowPointers(builtin.build.module))
    answer = builtin.builder.CreateTrunc(answer, builtin.builder.getInt32Ty());
  return answer && builtin.finish(answer);
}

bool lowerGroupFunction(BuiltinCall &builtin) {
  StringRef name = builtin.name;
  if (builtin.parameters.empty())
    return false;
  if (name.ends_with("mem_fence") || name == "atomic_work_item_fence")
    return lowerFence(builtin);
  if (name == "async_work_group_copy" || name == "async_work_group_strided_copy")
    return lowerAsyncCopy(builtin);
  if (name == "wait_group_events")
    return builtin.finish(builtin.service(
        {.operation = Operation::Wait, .size = sizeTypeOf(builtin.build.module)->getBitWidth() / 8},
        builtin.resultType(), {builtin.argument(0), builtin.argument(1)}));
  if (name == "prefetch")
    return builtin.finish();

  const bool inSubGroup =
      name.consume_front("sub_group_") || name.consume_front("intel_sub_group_");
  Site site{.operation = Operation::Barrier, .party = inSubGroup ? Party::SubGroup : Party::Group};
  const bool prefixed = inSubGroup || name.consume_front("work_group_");
  if (name == "barrier") {
    const Scope own = inSubGroup ? Scope::SubGroup : Scope::Group;
    site.scope = builtin.scopeAt(1, own);
    site.acquires = site.releases = site.scope > own;
    return lowerWithFences(builtin, std::move(site));
  }
  return prefixed && lowerCollective(builtin, name, std::move(site));
}

} // namespace kloupe::engine
