// What the quick form checks of an access. It gives up on any unset bit that enters or leaves
// memory other than its private variables, so that most values need no shadow.
#include "jit/instrument/accesses.h"
#include "jit/rows/rows.h"

namespace kloupe::engine {

using namespace llvm;

namespace {

constexpr uint64_t largestCopy = 256;

} // namespace

void Accesses::touch(Builder &builder, const Access &access, Value *offset, Value *size) {
  if (!build.variant.tagsRaces)
    return;
  const Scope everyone = access.space == Space::Local ? Scope::Group : Scope::Device;
  if (isAtomic(access.operation) && build.info.sites[access.site].scope < everyone)
    rows::giveUpIf(build, builder, builder.getTrue());
  const SmallVector<uint32_t> ids = addresses.objectsOf(access.pointer);
  if (ids.empty()) {
    // Whatever it leads to, no other work-item may have a part in that. Nor could it be tracked.
    const auto field = [&](size_t place) {
      return addresses.field(builder, access.address, builder.getInt8Ty(), place);
    };
    return rows::giveUpIf(
        build, builder,
        access.operation == Operation::Read && !build.variant.noteReads
            ? builder.CreateIsNotNull(field(offsetof(abi::Object, mayChange)))
            : builder.CreateICmpNE(field(offsetof(abi::Object, space)),
                                   builder.getInt8(static_cast<uint8_t>(Space::Private))));
  }
  for (const uint32_t id : ids)
    build.info.objects[id].isPooled |= access.address.id == 0;
  SmallVector<Value *> arguments{builder.getInt32(ids.front()),
                                 builder.getInt8(static_cast<uint8_t>(access.operation)),
                                 offset,
                                 size,
                                 access.address.object,
                                 builder.getInt32(access.site)};
  const uint64_t bits = access.stored ? access.stored->getType()->getPrimitiveSizeInBits() : 0;
  if (build.variant.sharesWrites && access.space == Space::Local &&
      is_contained({8U, 16U, 32U, 64U}, bits))
    arguments.append({addresses.host(builder, access.address, Plane::Data, offset),
                      builder.CreateBitCast(access.stored, builder.getIntNTy(bits))});
  rows::createCall(builder, rows::name::touch, builder.getVoidTy(), arguments);
}

bool Accesses::keepsOnlySetBits(const Access &access) const {
  return build.variant.rowLanes != 0 && build.variant.uninitialized &&
         (access.space != Space::Private || addresses.objectsOf(access.pointer).empty());
}

bool Accesses::isKnownToBeSet(const Access &access) const {
  const ObjectInfo::Home home = build.info.objects[access.address.id].home;
  return build.variant.rowLanes != 0 && build.variant.uninitialized &&
         (home == ObjectInfo::Home::Program ||
          (home == ObjectInfo::Home::Argument &&
           build.variant.isSet[access.address.id - build.info.firstArgument]));
}

void Accesses::requireSet(Builder &builder, const Access &access, Type *bits) {
  if (!isKnownToBeSet(access))
    rows::giveUpIf(build, builder,
                   anyBit(builder, builder.CreateAlignedLoad(
                                       bits, at(builder, access, Plane::Unset), Align(1))));
}

void Accesses::copySetBytes(Builder &builder, const Access &to, const Access &from) {
  const auto *size = dyn_cast<ConstantInt>(to.size);
  if (!isKnownToBeSet(from) && (!size || size->isZero() || size->getZExtValue() > largestCopy))
    rows::giveUpIf(build, builder, builder.getTrue());
  else if (!isKnownToBeSet(from)) {
    const uint64_t unit = commonAlignment(Align(4), size->getZExtValue()).value();
    requireSet(builder, from,
               FixedVectorType::get(builder.getIntNTy(8 * unit), size->getZExtValue() / unit));
  }
  if (!isKnownToBeSet(to))
    builder.CreateMemSet(at(builder, to, Plane::Unset), builder.getInt8(0), to.size, Align(1));
}

} // namespace kloupe::engine
