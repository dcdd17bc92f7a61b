#include "debug/type_reader.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace kloupe::debug {
namespace {

using Kind = Type::Kind;
using namespace llvm::dwarf;

/// DWARF from a file may have a type that is made of itself.
constexpr unsigned deepestType = 500;

uint64_t numberOf(const llvm::DIType *type) { return reinterpret_cast<uintptr_t>(type); }

std::optional<TypeEntry::Part> partOf(const llvm::DINode *node) {
  if (const auto *range = llvm::dyn_cast<llvm::DISubrange>(node)) {
    const auto *bound = llvm::dyn_cast_if_present<llvm::ConstantInt *>(range->getCount());
    return TypeEntry::Part{.number = bound && !bound->isNegative() ? bound->getZExtValue() : 0};
  }
  if (const auto *constant = llvm::dyn_cast<llvm::DIEnumerator>(node)) {
    const llvm::APInt &value = constant->getValue();
    return TypeEntry::Part{constant->getName().str(), 0,
                           constant->isUnsigned() ? value.getZExtValue()
                                                  : static_cast<uint64_t>(value.getSExtValue())};
  }
  const auto *member = llvm::dyn_cast<llvm::DIDerivedType>(node);
  if (!member || (member->getTag() != DW_TAG_member && member->getTag() != DW_TAG_inheritance))
    return std::nullopt;
  return TypeEntry::Part{member->getName().str(), numberOf(member->getBaseType()),
                         member->getOffsetInBits() / 8};
}

TypeEntry entryOfMetadata(uint64_t number) {
  const auto &type = *std::bit_cast<const llvm::DIType *>(number);
  TypeEntry entry{type.getTag(), type.getName().str(), type.getSizeInBits() / 8};
  if (const auto *basic = llvm::dyn_cast<llvm::DIBasicType>(&type))
    entry.encoding = basic->getEncoding();
  if (const auto *derived = llvm::dyn_cast<llvm::DIDerivedType>(&type)) {
    entry.base = numberOf(derived->getBaseType());
    entry.addressClass = derived->getDWARFAddressSpace().value_or(0);
  }
  if (const auto *composite = llvm::dyn_cast<llvm::DICompositeType>(&type)) {
    entry.base = numberOf(composite->getBaseType());
    entry.isVector = composite->isVector();
    for (const llvm::DINode *node : composite->getElements())
      if (std::optional<TypeEntry::Part> part = partOf(node))
        entry.parts.push_back(std::move(*part));
  }
  return entry;
}

std::string taggedName(std::string_view tag, const TypeEntry &entry) {
  return std::string(tag) + " " + (entry.name.empty() ? "{...}" : entry.name);
}

const Type &basic(const TypeEntry &entry, Types &types) {
  if (entry.encoding == DW_ATE_boolean)
    return *types.named("bool");
  if (entry.size > 8 || !std::has_single_bit(entry.size))
    return types.array(types.number(Kind::Unsigned, 1), entry.size);
  if (entry.encoding == DW_ATE_float && entry.size > 1)
    return types.number(Kind::Float, entry.size);
  bool isSigned = entry.encoding == DW_ATE_signed || entry.encoding == DW_ATE_signed_char;
  return types.number(isSigned ? Kind::Signed : Kind::Unsigned, entry.size);
}

/// The space that a DWARF address class of the NVPTX target stands for.
Space spaceOfAddressClass(unsigned addressClass) {
  switch (addressClass) {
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

TypeReader::TypeReader(Types &into) : TypeReader(into, entryOfMetadata) {}

const Type &TypeReader::read(uint64_t number) {
  if (number == 0 || depth == deepestType)
    return *types.named("void");
  if (auto found = known.find(number); found != known.end())
    return *found->second;
  ++depth;
  const Type &type = convert(number, source(number));
  --depth;
  return *(known[number] = &type);
}

const Type &TypeReader::convert(uint64_t number, const TypeEntry &entry) {
  switch (entry.tag) {
  case DW_TAG_base_type:
    return basic(entry, types);
  case DW_TAG_pointer_type:
  case DW_TAG_reference_type:
  case DW_TAG_rvalue_reference_type:
    return pointer(entry);
  case DW_TAG_typedef:
    return alias(entry);
  case DW_TAG_array_type:
    return sequence(entry);
  case DW_TAG_enumeration_type:
    return enumeration(entry);
  case DW_TAG_structure_type:
  case DW_TAG_class_type:
  case DW_TAG_union_type:
    return record(number, entry);
  default:
    return read(entry.base);
  }
}

const Type &TypeReader::pointer(const TypeEntry &entry) {
  const Type &element = read(entry.base);
  // Clang describes an image as a pointer to "struct opencl_image2d_ro_t".
  if (llvm::StringRef name = element.name;
      element.size == 0 && name.consume_front("struct opencl_"))
    return types.add({Kind::Opaque, types.sizeType().size, name.str()});
  return types.pointer(element, spaceOfAddressClass(entry.addressClass));
}

const Type &TypeReader::alias(const TypeEntry &entry) {
  const Type &underlying = read(entry.base);
  if (entry.name == underlying.name)
    return underlying;
  Type result = underlying;
  result.name = entry.name;
  result.aliased = &underlying;
  return types.add(std::move(result));
}

const Type &TypeReader::sequence(const TypeEntry &entry) {
  const Type *result = &read(entry.base);
  for (const TypeEntry::Part &dimension : llvm::reverse(entry.parts)) {
    uint64_t count = dimension.number;
    bool isVector = entry.isVector && result->isNumber() && count > 0 && count <= 16;
    result = isVector ? &types.vector(*result, count) : &types.array(*result, count);
  }
  return *result;
}

const Type &TypeReader::enumeration(const TypeEntry &entry) {
  Type result = entry.base != 0 ? read(entry.base)
                                : basic({.size = entry.size, .encoding = DW_ATE_signed}, types);
  result.name = taggedName("enum", entry);
  result.aliased = nullptr;
  for (const TypeEntry::Part &constant : entry.parts)
    result.enumerators.push_back({constant.name, static_cast<int64_t>(constant.number)});
  return types.add(std::move(result));
}

const Type &TypeReader::record(uint64_t number, const TypeEntry &entry) {
  // CUDA's half is a struct around its bits.
  if (entry.name == "__half" && entry.size == 2)
    return types.number(Kind::Float, 2);
  bool isUnion = entry.tag == DW_TAG_union_type;
  const Type &result = types.add({.kind = isUnion ? Kind::Union : Kind::Struct,
                                  .size = entry.size,
                                  .name = taggedName(isUnion ? "union" : "struct", entry),
                                  .members = std::make_shared<std::vector<Member>>()});
  known[number] = &result;
  for (const TypeEntry::Part &member : entry.parts)
    if (const Type &type = read(member.type); type.members != result.members)
      result.members->push_back({member.name, &type, member.number, member.firstBit,
                                 type.isInteger() ? member.bits : uint8_t{0},
                                 member.isReference && type.isPointer()});
  return result;
}

} // namespace kloupe::debug
