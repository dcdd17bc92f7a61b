// The functions of cl_khr_subgroup_* and cl_intel_subgroups. Those that only some work-items need
// reach are done by whichever arrive together. All rest on a shuffle, a ballot and a fold.
#include "front/opencl/builtins.h"
#include "front/opencl/sub_group_services.h"

#include <llvm/ADT/StringSwitch.h>

namespace kloupe::engine {

using namespace llvm;

namespace {

class SubGroup {
public:
  explicit SubGroup(BuiltinCall &call)
      : builtin(call), builder(call.builder), lane(subGroupQuery(call, "get_sub_group_local_id")),
        most(subGroupQuery(call, "get_max_sub_group_size")) {}

  /// `name` is what follows "sub_group_".
  Value *khronos(StringRef name) {
    if (Value *result = move(name))
      return result;
    if (Value *result = vote(name))
      return result;
    return name.contains("ballot") ? readMask(name) : fold(name);
  }

  /// `name` is what follows "intel_sub_group_".
  Value *intel(StringRef name) {
    const bool isUp = name == "shuffle_up";
    if (!isUp && name != "shuffle_down")
      return name.starts_with("shuffle") || name == "broadcast" ? move(name) : nullptr;
    // Two values from each lane make one row, which the distance moves along.
    Value *distance = builtin.argument(2);
    Value *place = isUp ? builder.CreateSub(builder.CreateAdd(lane, most), distance)
                        : builder.CreateAdd(lane, distance);
    return builder.CreateSelect(builder.CreateICmpULT(place, most),
                                shuffle(builtin.argument(0), place),
                                shuffle(builtin.argument(1), builder.CreateSub(place, most)));
  }

  /// `relation` is "eq", "ge", "gt", "le" or "lt".
  Value *laneMask(StringRef relation) {
    Value *less = below(lane);
    Value *upTo = below(builder.CreateAdd(lane, builder.getInt32(1)));
    Value *mask = relation == "lt"   ? less
                  : relation == "le" ? upTo
                  : relation == "eq"
                      ? builder.CreateXor(less, upTo)
                      : builder.CreateXor(everyone(), relation == "ge" ? less : upTo);
    return builder.CreateBitCast(mask, builtin.resultType());
  }

  /// Element k of a lane's value lies k sub-groups after the lane's own place.
  bool accessBlock(bool writes) {
    if (builtin.parameters.contains("ocl_image"))
      return builtin.finish(builtin.service(
          {.operation = Operation::Call,
           .service = imageBlockService(writes, undefinedWhen("reads outside the image")),
           .firstCarried = 2},
          builtin.resultType(), SmallVector<Value *>(builtin.call.args())));
    Type *type = writes ? builtin.argument(1)->getType() : builtin.resultType();
    Value *value = writes ? builtin.argument(1) : Constant::getNullValue(type);
    for (unsigned element = 0; element < lanesOf(type); ++element) {
      Value *index = builder.CreateAdd(lane, builder.CreateMul(most, builder.getInt32(element)));
      Value *address = builder.CreateGEP(type->getScalarType(), builtin.argument(0),
                                         builder.CreateZExt(index, builder.getInt64Ty()));
      if (writes) {
        builtin.named(builder.CreateStore(
            type->isVectorTy() ? builder.CreateExtractElement(value, element) : value, address));
        continue;
      }
      Value *loaded = builtin.named(builder.CreateLoad(type->getScalarType(), address));
      value = type->isVectorTy() ? builder.CreateInsertElement(value, loaded, element) : loaded;
    }
    return builtin.finish(value);
  }

private:
  Value *meet(std::shared_ptr<const Service> service, Type *result, ArrayRef<Value *> operands) {
    return builtin.service({.operation = Operation::Meet,
                            .party = party,
                            .service = std::move(service),
                            .firstCarried = 0},
                           result, operands);
  }

  uint32_t undefinedWhen(std::string_view what) {
    Build &build = builtin.build;
    build.info.variables.push_back({.kind = Variable::Kind::Undefined,
                                    .name = fmt::format("`{}` {}", builtin.name.str(), what),
                                    .place = build.describe(builtin.call.getDebugLoc().get())});
    return build.info.variables.size() - 1;
  }

  Value *shuffle(Value *value, Value *source) {
    return meet(shuffleService(undefinedWhen("reads from a work-item that takes no part in it")),
                value->getType(), {value, source});
  }

  Value *ballot(Value *predicate) {
    return builder.CreateBitCast(
        meet(ballotService(), FixedVectorType::get(builder.getInt32Ty(), 4), predicate),
        builder.getInt128Ty());
  }

  Value *below(Value *end) {
    Value *ones = Constant::getAllOnesValue(builder.getInt128Ty());
    Value *from = builder.CreateShl(ones, builder.CreateZExt(end, ones->getType()));
    return builder.CreateSelect(builder.CreateICmpULT(end, builder.getInt32(128)),
                                builder.CreateNot(from), ones);
  }
  Value *everyone() { return below(subGroupQuery(builtin, "get_sub_group_size")); }
  Value *zeros(Intrinsic::ID side, Value *mask) {
    return builder.CreateTrunc(builder.CreateBinaryIntrinsic(side, mask, builder.getFalse()),
                               builder.getInt32Ty());
  }
  Value *firstActive() { return zeros(Intrinsic::cttz, ballot(builder.getTrue())); }
  Value *clusterStart(Value *size) { return builder.CreateAnd(lane, builder.CreateNeg(size)); }
  Value *asInt(Value *truth) { return builder.CreateZExt(truth, builder.getInt32Ty()); }

  Value *sourceOf(StringRef name) {
    if (name == "broadcast_first")
      return firstActive();
    if (name == "broadcast")
      party = Party::SubGroup;
    if (name == "shuffle" || name == "broadcast" || name == "non_uniform_broadcast")
      return builtin.argument(1);
    if (name == "shuffle_xor")
      return builder.CreateXor(lane, builtin.argument(1));
    if (name == "shuffle_up")
      return builder.CreateSub(lane, builtin.argument(1));
    if (name == "shuffle_down")
      return builder.CreateAdd(lane, builtin.argument(1));
    if (name != "rotate" && name != "clustered_rotate")
      return nullptr;
    Value *size = name == "rotate" ? most : builtin.argument(2);
    Value *distance = builder.CreateAdd(builder.CreateSRem(builtin.argument(1), size), size);
    Value *place = builder.CreateURem(builder.CreateAdd(lane, distance), size);
    return name == "rotate" ? place : builder.CreateAdd(clusterStart(size), place);
  }

  Value *move(StringRef name) {
    Value *source = sourceOf(name);
    return source ? shuffle(builtin.argument(0), source) : nullptr;
  }

  Value *vote(StringRef name) {
    if (name == "elect")
      return asInt(builder.CreateICmpEQ(lane, firstActive()));
    if (name == "ballot")
      return builder.CreateBitCast(ballot(builder.CreateIsNotNull(builtin.argument(0))),
                                   builtin.resultType());
    if (name == "non_uniform_any")
      return asInt(builder.CreateIsNotNull(ballot(builder.CreateIsNotNull(builtin.argument(0)))));
    if (name == "non_uniform_all")
      return asInt(builder.CreateIsNull(ballot(builder.CreateIsNull(builtin.argument(0)))));
    if (name != "non_uniform_all_equal")
      return nullptr;
    Value *own = builtin.argument(0);
    Value *first = shuffle(own, firstActive());
    return asInt(builder.CreateIsNull(ballot(own->getType()->isIntegerTy()
                                                 ? builder.CreateICmpNE(own, first)
                                                 : builder.CreateFCmpUNE(own, first))));
  }

  Value *readMask(StringRef name) {
    Value *mask = builder.CreateBitCast(builtin.argument(0), builder.getInt128Ty());
    if (name == "inverse_ballot" || name == "ballot_bit_extract") {
      Value *index = name == "inverse_ballot" ? lane : builtin.argument(1);
      Value *moved = builder.CreateLShr(mask, builder.CreateZExt(index, mask->getType()));
      return asInt(builder.CreateTrunc(moved, builder.getInt1Ty()));
    }
    if (name == "ballot_find_lsb")
      return zeros(Intrinsic::cttz, builder.CreateAnd(mask, everyone()));
    if (name == "ballot_find_msb")
      return builder.CreateSub(builder.getInt32(127),
                               zeros(Intrinsic::ctlz, builder.CreateAnd(mask, everyone())));
    Value *counted = name == "ballot_bit_count" ? everyone()
                     : name == "ballot_exclusive_scan"
                         ? below(lane)
                         : below(builder.CreateAdd(lane, builder.getInt32(1)));
    return builder.CreateTrunc(
        builder.CreateUnaryIntrinsic(Intrinsic::ctpop, builder.CreateAnd(mask, counted)),
        builder.getInt32Ty());
  }

  Value *fold(StringRef name) {
    const bool isClustered = name.consume_front("clustered_");
    const auto operation = StringSwitch<std::optional<Fold>>(name.rsplit('_').second)
                               .Case("add", Fold::Add)
                               .Case("mul", Fold::Mul)
                               .Case("min", Fold::Min)
                               .Case("max", Fold::Max)
                               .Case("and", Fold::And)
                               .Case("or", Fold::Or)
                               .Case("xor", Fold::Xor)
                               .Default(std::nullopt);
    Type *type = builtin.resultType();
    if (!operation || type->isVectorTy() || !(isClustered || name.consume_front("non_uniform_")))
      return nullptr;
    Value *begin = isClustered ? clusterStart(builtin.argument(1)) : builder.getInt32(0);
    Value *end = isClustered ? builder.CreateAdd(begin, builtin.argument(1)) : most;
    if (name.starts_with("scan_"))
      end = builder.CreateAdd(lane, builder.getInt32(name.starts_with("scan_inclusive") ? 1 : 0));

    const bool isLogical = name.contains("logical");
    Value *value = builtin.argument(0);
    if (isLogical)
      value = asInt(builder.CreateIsNotNull(value));
    else if (type->isHalfTy())
      value = builder.CreateFPExt(value, builder.getFloatTy());
    Value *result =
        meet(foldService(*operation, builtin.isUnsigned()), value->getType(), {value, begin, end});
    if (isLogical)
      return builder.CreateAnd(result, 1);
    return type->isHalfTy() ? builder.CreateFPTrunc(result, type) : result;
  }

  BuiltinCall &builtin;
  Builder &builder;
  Value *lane;
  Value *most;
  Party party = Party::Converged;
};

} // namespace

bool lowerSubGroupFunction(BuiltinCall &builtin) {
  StringRef name = builtin.name;
  if (builtin.parameters.empty() || !name.contains("sub_group_"))
    return false;
  SubGroup subGroup(builtin);
  if (name.consume_front("intel_sub_group_block_"))
    return subGroup.accessBlock(name.starts_with("write"));
  Value *result = nullptr;
  if (name.consume_front("get_sub_group_") && name.consume_back("_mask"))
    result = subGroup.laneMask(name);
  else if (name.consume_front("intel_sub_group_"))
    result = subGroup.intel(name);
  else if (name.consume_front("sub_group_"))
    result = subGroup.khronos(name);
  return result && builtin.finish(result);
}

} // namespace kloupe::engine
