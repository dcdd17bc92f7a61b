#include "debug/type_reader.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace kloupe::debug {
namespace {

using Kind = Type::Kind;
using namespace llvm::dwarf;

std::string taggedName(std::string_view tag, const llvm::DIType &type) {
  return std::string(tag) + " " + (type.getName().empty() ? "{...}" : type.getName().str());
}

const Type &basic(const llvm::DIBasicType &type, Types &types) {
  uint64_t size = type.getSizeInBits() / 8;
  if (type.getEncoding() == DW_ATE_boolean)
    return *types.named("bool");
  if (size > 8 || !std::has_single_bit(size))
    return types.array(types.number(Kind::Unsigned, 1), size);
  if (type.getEncoding() == DW_ATE_float)
    return types.number(Kind::Float, size);
  bool isSigned = type.getSignedness() == llvm::DIBasicType::Signedness::Signed;
  return types.number(isSigned ? Kind::Signed : Kind::Unsigned, size);
}

/// The space that a DWARF address class of the NVPTX target stands for.
Space spaceOfAddressClass(std::optional<unsigned> addressClass) {
  switch (addressClass.value_or(0)) {
  case 4:
    return Space::Constant;
  case 5:
    return Space::Global;
  case 8:
    return Space::Local;
  default:
    return Space::Private;
  }
}

} // namespace

const Type &TypeReader::read(const llvm::DIType *type) {
  if (!type)
    return *types.named("void");
  if (auto found = known.find(type); found != known.end())
    return *found->second;
  return *(known[type] = &convert(*type));
}

const Type &TypeReader::convert(const llvm::DIType &type) {
  if (const auto *plain = llvm::dyn_cast<llvm::DIBasicType>(&type))
    return basic(*plain, types);
  if (const auto *wrapper = llvm::dyn_cast<llvm::DIDerivedType>(&type))
    return derived(*wrapper);
  const auto *composite = llvm::dyn_cast<llvm::DICompositeType>(&type);
  if (!composite)
    return read(nullptr);
  if (type.getTag() == DW_TAG_array_type)
    return sequence(*composite);
  return type.getTag() == DW_TAG_enumeration_type ? enumeration(*composite) : record(*composite);
}

const Type &TypeReader::derived(const llvm::DIDerivedType &type) {
  const llvm::DIType *base = type.getBaseType();
  if (type.getTag() == DW_TAG_pointer_type) {
    // Clang describes an image as a pointer to "struct opencl_image2d_ro_t".
    llvm::StringRef name = base && base->isForwardDecl() ? base->getName() : "";
    if (name.consume_front("opencl_"))
      return types.add({Kind::Opaque, 8, name.str()});
    return types.pointer(read(base), spaceOfAddressClass(type.getDWARFAddressSpace()));
  }
  const Type &underlying = read(base);
  if (type.getTag() != DW_TAG_typedef || type.getName() == underlying.name)
    return underlying;
  Type alias = underlying;
  alias.name = type.getName();
  alias.aliased = &underlying;
  return types.add(std::move(alias));
}

const Type &TypeReader::sequence(const llvm::DICompositeType &type) {
  const Type *result = &read(type.getBaseType());
  llvm::DINodeArray ranges = type.getElements();
  for (unsigned index = ranges.size(); index-- > 0;) {
    const auto *bound = llvm::dyn_cast_if_present<llvm::ConstantInt *>(
        llvm::cast<llvm::DISubrange>(ranges[index])->getCount());
    uint64_t count = bound && !bound->isNegative() ? bound->getZExtValue() : 0;
    bool isVector = type.isVector() && result->isNumber() && count > 0 && count <= 16;
    result = isVector ? &types.vector(*result, count) : &types.array(*result, count);
  }
  return *result;
}

const Type &TypeReader::enumeration(const llvm::DICompositeType &type) {
  Type result = type.getBaseType() ? read(type.getBaseType()) : types.intType();
  result.name = taggedName("enum", type);
  result.aliased = nullptr;
  for (const llvm::DINode *node : type.getElements()) {
    const auto *constant = llvm::cast<llvm::DIEnumerator>(node);
    const llvm::APInt &value = constant->getValue();
    result.enumerators.push_back(
        {constant->getName().str(), constant->isUnsigned()
                                        ? static_cast<int64_t>(value.getZExtValue())
                                        : value.getSExtValue()});
  }
  return types.add(std::move(result));
}

const Type &TypeReader::record(const llvm::DICompositeType &type) {
  bool isUnion = type.getTag() == DW_TAG_union_type;
  const Type &result = types.add({.kind = isUnion ? Kind::Union : Kind::Struct,
                                  .size = type.getSizeInBits() / 8,
                                  .name = taggedName(isUnion ? "union" : "struct", type),
                                  .members = std::make_shared<std::vector<Member>>()});
  known[&type] = &result;
  for (const llvm::DINode *node : type.getElements())
    if (const auto *member = llvm::dyn_cast<llvm::DIDerivedType>(node);
        member && member->getTag() == DW_TAG_member)
      result.members->push_back(
          {member->getName().str(), &read(member->getBaseType()), member->getOffsetInBits() / 8});
  return result;
}

} // namespace kloupe::debug
