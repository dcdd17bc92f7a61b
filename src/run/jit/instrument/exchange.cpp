#include "jit/instrument/exchange.h"

#include "device/service.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

class ServiceCall {
public:
  ServiceCall(Build &state, Addresses &pointers, UnsetBits &shadows, CallInst &call)
      : build(state), addresses(pointers), unset(shadows), marker(call), builder(&call),
        site(state.info.sites[constantArgument(call, 0)]) {
    Value *stride = loadFixed(builder, builder.getInt64Ty(), build.context(),
                              offsetof(abi::Context, exchangeStride));
    exchange = builder.CreatePtrAdd(
        loadFixed(builder, builder.getPtrTy(), build.context(), offsetof(abi::Context, exchanges)),
        builder.CreateMul(builder.CreateZExt(build.itemIndex(), builder.getInt64Ty()), stride));
  }

  Value *emit() {
    noteUsage();
    for (Value *argument : drop_begin(marker.args(), 2))
      pass(argument);
    Type *type = marker.getType();
    if (!type->isVoidTy())
      site.result = site.service ? place(type, true) : inHeader(type);
    if (!type->isVoidTy() && site.service)
      putShadow(site.result, unset.of(Constant::getNullValue(type)));
    build.info.exchangeSize = std::max(build.info.exchangeSize, size);
    build.info.sites[constantArgument(marker, 0)] = site;

    if (suspends(site.operation)) {
      CallInst *suspend = createMarker(builder, Marker::Suspend, builder.getVoidTy(),
                                       {marker.getArgOperand(0), marker.getArgOperand(1)});
      suspend->setCannotDuplicate();
      suspend->setCannotMerge();
      suspend->setConvergent();
    } else {
      callRuntime(build, builder, abi::entry::service, builder.getVoidTy(),
                  marker.getArgOperand(0));
    }
    if (type->isVoidTy())
      return nullptr;
    Value *result = get(type, site.result.offset);
    if (build.variant.uninitialized &&
        (site.service || isCollective(site.operation) || site.operation == Operation::ImageRead))
      unset.set(result, {get(shadowTypeOf(type), site.result.unsetOffset),
                         get(builder.getInt32Ty(), site.result.originOffset)});
    return result;
  }

private:
  void noteUsage() {
    const auto operand = [&](unsigned index) { return marker.getArgOperand(2 + index); };
    if (site.operation == Operation::AsyncCopy) {
      addresses.noteUsage(operand(0), {.written = true, .granule = site.size});
      addresses.noteUsage(operand(1), {.read = true, .granule = site.size});
    } else if (site.operation == Operation::ImageRead) {
      addresses.noteUsage(operand(0), {.read = true});
    } else if (site.operation == Operation::ImageWrite) {
      addresses.noteUsage(operand(0), {.written = true});
    } else if (site.service) {
      noteServiceUsage();
    }
  }

  void noteServiceUsage() {
    bool isGivenPointers = false;
    for (Value *argument : drop_begin(marker.args(), 2)) {
      if (isKernelPointer(argument->getType())) {
        addresses.noteUsage(argument, site.service->usage());
        isGivenPointers = true;
      }
    }
    if (!isGivenPointers)
      for (Usage &usage : build.info.computedUsage)
        usage.add(site.service->usage());
  }

  static Operand shapeOf(Type *type) {
    return {.laneSize = std::max(shadowTypeOf(type)->getScalarSizeInBits() / 8, 1U),
            .lanes = lanesOf(type),
            .isFloat = type->isFPOrFPVectorTy()};
  }

  static Operand inHeader(Type *type) {
    Operand operand = shapeOf(type);
    operand.offset = offsetof(abi::Exchange, value);
    operand.unsetOffset = offsetof(abi::Exchange, unset);
    operand.originOffset = offsetof(abi::Exchange, origin);
    return operand;
  }

  Operand place(Type *type, bool isCarried) {
    const auto take = [&](uint64_t bytes) { return std::exchange(size, size + alignTo(bytes, 8)); };
    Operand operand = shapeOf(type);
    operand.offset = take(operand.size());
    if (isCarried) {
      operand.unsetOffset = take(operand.size());
      operand.originOffset = take(sizeof(uint32_t));
    }
    return operand;
  }

  void pass(Value *argument) {
    if (argument->getType()->isAggregateType())
      build.refuse(marker, "a struct as an argument of " + site.builtin);
    Shadow shadow = unset.of(argument);
    Value *value = argument;
    if (isKernelPointer(value->getType())) {
      value = addresses.encode(builder, addresses.of(value));
    } else if (value->getType()->isIntOrIntVectorTy(1)) {
      Type *bytes = value->getType()->getWithNewBitWidth(8);
      value = builder.CreateZExt(value, bytes);
      shadow.bits = builder.CreateZExt(shadow.bits, bytes);
    }
    // A collective only moves or combines its value, so the shadow travels with it.
    const Operand operand =
        isCollective(site.operation) && site.operands.empty()
            ? inHeader(value->getType())
            : place(value->getType(), site.operands.size() >= site.firstCarried);
    if (operand.unsetOffset != 0)
      putShadow(operand, shadow);
    else
      unset.require(builder, shadow,
                    {.operation = Operation::UseInArgument, .builtin = site.builtin});
    put(value, operand.offset);
    site.operands.push_back(operand);
  }

  void putShadow(const Operand &operand, const Shadow &shadow) {
    put(shadow.bits, operand.unsetOffset);
    put(shadow.origin, operand.originOffset);
  }
  void put(Value *value, uint64_t at) {
    builder.CreateAlignedStore(value, fieldAddress(builder, exchange, at), Align(4));
  }
  Value *get(Type *type, uint64_t at) {
    return builder.CreateAlignedLoad(type, fieldAddress(builder, exchange, at), Align(4));
  }

  Build &build;
  Addresses &addresses;
  UnsetBits &unset;
  CallInst &marker;
  Builder builder;
  Site site;
  Value *exchange = nullptr;
  uint64_t size = sizeof(abi::Exchange);
};

} // namespace

Value *callService(Build &build, Addresses &addresses, UnsetBits &unset, CallInst &marker) {
  return ServiceCall(build, addresses, unset, marker).emit();
}

} // namespace kloupe::engine
