#include "debug/expression/type.h"

#include "support/error.h"

#include <bit>

namespace kloupe::debug {
namespace {

using Kind = Type::Kind;

/// C's inside-out spelling of `type` around `declarator`.
std::string spell(const Type &type, const std::string &declarator) {
  if (!type.name.empty())
    return declarator.empty() ? type.name : type.name + " " + declarator;
  if (type.isArray())
    return spell(*type.element, fmt::format("{}[{}]", declarator, type.count));
  bool bracketed = type.element->isArray() && type.element->name.empty();
  std::string text = spell(*type.element, bracketed ? "(*" + declarator + ")" : "*" + declarator);
  return type.space == Space::Private ? text : fmt::format("{} {}", nameOf(type.space), text);
}

/// An anonymous member has no name to ask about, so its own members are listed in place.
std::string recordDefinition(const Type &type, uint64_t start = 0, const std::string &indent = "") {
  std::string text = type.name.substr(0, type.name.find(" {")) + " {\n";
  for (const Member &member : *type.members) {
    uint64_t offset = start + member.offset;
    if (member.bits != 0) {
      text += fmt::format("{}    {} : {};  /* offset {}, bit {} */\n", indent,
                          spell(*member.type, member.name), member.bits, offset, member.firstBit);
      continue;
    }
    text += fmt::format("{}    {};  /* offset {}, size {} */\n", indent,
                        member.name.empty() && member.type->isRecord()
                            ? recordDefinition(*member.type, offset, indent + "    ")
                            : spell(*member.type, member.name),
                        offset, member.type->size);
  }
  return text + indent + "}";
}

std::string enumDefinition(const Type &type) {
  std::string list;
  for (const Enumerator &constant : type.enumerators)
    list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", constant.name, constant.value);
  return fmt::format("{} {{{}}}", type.name.substr(0, type.name.find(" {")), list);
}

} // namespace

std::string typeName(const Type &type) { return spell(type, ""); }

std::string typeDefinition(const Type &type) {
  if (type.aliased)
    return typeDefinition(*type.aliased);
  if (type.isRecord())
    return recordDefinition(type);
  if (!type.enumerators.empty())
    return enumDefinition(type);
  if (!type.isPointer() && !type.isArray())
    return type.name;
  Type element{.name = typeDefinition(*type.element)};
  Type outer = type;
  if (!type.element->name.empty())
    outer.element = &element;
  return typeName(outer);
}

std::optional<Space> spaceNamed(std::string_view word) {
  if (word.starts_with("__"))
    word.remove_prefix(2);
  for (Space space : {Space::Private, Space::Global, Space::Local, Space::Constant})
    if (word == nameOf(space))
      return space;
  return word == "generic" ? std::optional(Space::Private) : std::nullopt;
}

Types::Types(uint64_t addressSize) : addressSize(addressSize) {
  constexpr std::array<std::array<std::string_view, 4>, 3> names{
      {{"char", "short", "int", "long"},
       {"uchar", "ushort", "uint", "ulong"},
       {"", "half", "float", "double"}}};
  constexpr std::array kinds{Kind::Signed, Kind::Unsigned, Kind::Float};
  for (size_t row = 0; row < names.size(); ++row) {
    for (size_t width = kinds[row] == Kind::Float ? 1 : 0; width < 4; ++width) {
      numbers[row][width] =
          &add({kinds[row], uint64_t{1} << width, std::string(names[row][width])});
      for (uint64_t count : {2, 3, 4, 8, 16})
        vector(*numbers[row][width], count);
    }
  }
  add({Kind::Void, 0, "void"});
  add({Kind::Bool, 1, "bool"});
  add({Kind::Opaque, 8, "optimized out"});
  for (uint64_t size : {1, 2, 4, 8})
    add({.kind = Kind::Signed,
         .size = size,
         .name = fmt::format("b{}", 8 * size),
         .aliased = &number(Kind::Signed, size)});
  for (const char *name : {"size_t", "uintptr_t"})
    add({.kind = Kind::Unsigned, .size = addressSize, .name = name, .aliased = &sizeType()});
  for (const char *name : {"ptrdiff_t", "intptr_t"})
    add({.kind = Kind::Signed, .size = addressSize, .name = name, .aliased = &differenceType()});
}

const Type &Types::number(Kind kind, uint64_t size) const {
  return *numbers[static_cast<size_t>(kind) - static_cast<size_t>(Kind::Signed)]
                 [std::countr_zero(size)];
}

const Type &Types::vector(const Type &lane, uint64_t count) {
  if (count == 1)
    return lane;
  Kind kind = lane.kind == Kind::Bool ? Kind::Unsigned : lane.kind;
  return derived(Kind::Vector, number(kind, lane.size), count, Space::Private);
}

const Type &Types::pointer(const Type &element, Space space) {
  return derived(Kind::Pointer, element, 0, space);
}

const Type &Types::array(const Type &element, uint64_t count) {
  return derived(Kind::Array, element, count, Space::Private);
}

const Type &Types::derived(Kind kind, const Type &element, uint64_t count, Space space) {
  auto key = std::tuple(kind, &element, count, space);
  if (auto found = made.find(key); found != made.end())
    return *found->second;
  Type type{.kind = kind, .size = addressSize, .element = &element, .count = count, .space = space};
  if (kind == Kind::Vector) {
    type.size = element.size * std::bit_ceil(count);
    type.name = fmt::format("{}{}", element.name, count);
  } else if (kind == Kind::Array && __builtin_mul_overflow(element.size, count, &type.size)) {
    fail("an array of {} {} is too large", count, typeName(element));
  }
  return *(made[key] = &add(std::move(type)));
}

Type &Types::add(Type type) {
  Type &kept = all.emplace_back(std::move(type));
  if (!kept.name.empty())
    byName.emplace(kept.name, &kept);
  return kept;
}

const Type *Types::named(std::string_view name) const {
  auto found = byName.find(name);
  return found == byName.end() ? nullptr : found->second;
}

std::optional<std::pair<const Type *, int64_t>> Types::enumerator(std::string_view name) const {
  // Compilers differ in how much of a C++ constant's scope they record.
  const std::string wanted = fmt::format("::{}", name);
  for (const Type &type : all)
    for (const Enumerator &constant : type.enumerators)
      if (("::" + constant.name).ends_with(wanted) ||
          wanted.ends_with(
              fmt::format("::{}::{}", type.name.substr(type.name.find(' ') + 1), constant.name)))
        return std::pair(&type, constant.value);
  return std::nullopt;
}

} // namespace kloupe::debug
