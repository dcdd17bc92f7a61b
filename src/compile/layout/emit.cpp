// All padding is spelled out and every member has a fixed width, so the layout does not depend on
// the host's alignment rules.
#include "compile/layout/emit.h"

#include "compile/layout/reasons.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::compile::layout {
namespace {

constexpr std::string_view preamble =
    R"(/* The host's side of an OpenCL program's types, written by `kloupe layout --emit-host`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KLOUPE_ALIGNAS(bytes) alignas(bytes)
#define KLOUPE_ASSERT(condition) static_assert(condition, #condition)
#else
#define KLOUPE_ALIGNAS(bytes) _Alignas(bytes)
#define KLOUPE_ASSERT(condition) _Static_assert(condition, #condition)
#endif
)";

/// OpenCL C allows names that C++ reserves.
std::string hostName(const std::string &name) {
  constexpr std::string_view reserved[] = {
      "alignas",   "alignof",  "and",      "bitand",        "bitor",    "catch",     "char16_t",
      "char32_t",  "char8_t",  "class",    "compl",         "concept",  "consteval", "constexpr",
      "constinit", "decltype", "delete",   "explicit",      "export",   "friend",    "mutable",
      "namespace", "new",      "noexcept", "not",           "nullptr",  "operator",  "or",
      "protected", "public",   "requires", "static_assert", "template", "this",      "thread_local",
      "throw",     "try",      "typeid",   "typename",      "using",    "virtual",   "wchar_t",
      "xor"};
  return std::ranges::count(reserved, name) != 0 ? name + '_' : name;
}

std::string scalarName(const Type &type) {
  if (type.kind == Kind::Float && type.size > 2)
    return type.size == 4 ? "float" : "double";
  return fmt::format("{}int{}_t", type.kind == Kind::Signed ? "" : "u", type.size * 8);
}

/// Whether some host would move a field, or lengthen the record, unless it is told not to.
bool needsPacking(const Type &type) {
  return std::ranges::any_of(type.record->fields, [&](const Field &field) {
    const Type &element = innermost(*field.type);
    const uint64_t natural = element.record != nullptr ? element.align : firstScalar(element).size;
    return natural > type.align || (natural != 0 && field.offset % natural != 0) ||
           (element.record != nullptr && element.record->names.empty() && needsPacking(element));
  });
}

class Emitter {
public:
  std::string text{preamble};

  void declare(const Type &type) {
    if (type.record == nullptr || type.record->names.empty() ||
        std::ranges::count(declared, type.record) != 0)
      return;
    declared.push_back(type.record);
    declareMembersOf(*type.record);
    const std::string name = hostName(displayName(type));
    const bool packs = needsPacking(type);
    text += packs ? "\n#pragma pack(push, 1)\n" : "\n";
    text += fmt::format("typedef {} {} {};\n", keyword(type) + ' ' + name, body(type, "", !packs),
                        name);
    text += packs ? "#pragma pack(pop)\n" : "";
    text += fmt::format("KLOUPE_ASSERT(sizeof({}) == {});\n", name, type.size);
    for (const Field &field : visibleFields(type))
      text += fmt::format("KLOUPE_ASSERT(offsetof({}, {}) == {});\n", name, hostName(field.name),
                          field.offset);
  }

private:
  static std::string keyword(const Type &type) { return type.record->isUnion ? "union" : "struct"; }

  void declareMembersOf(const Record &record) {
    // A struct with no name is spelled out at each use, so nesting can double the text each time.
    constexpr size_t mostMembers = 100'000;
    members += record.fields.size();
    if (members > mostMembers)
      fail("the header would have more than {} members; give the nested structs names",
           mostMembers);
    for (const Field &field : record.fields) {
      const Type &element = innermost(*field.type);
      if (element.record != nullptr && element.record->names.empty())
        declareMembersOf(*element.record);
      declare(element);
    }
  }

  std::string member(const Field &field, const std::string &indent, bool aligns) {
    std::string declarator = hostName(field.name);
    for (const Type *type = field.type; type->kind == Kind::Array; type = type->element)
      declarator += fmt::format("[{}]", type->count);
    const Type &element = innermost(*field.type);
    if (element.record != nullptr && (element.record->names.empty() || field.name.empty()))
      return fmt::format("{} {}{}{};", keyword(element), body(element, indent, aligns),
                         declarator.empty() ? "" : " ", declarator);
    if (element.record != nullptr)
      return fmt::format("{} {};", hostName(displayName(element)), declarator);
    const Type &scalar = firstScalar(element);
    if (element.kind == Kind::Vector)
      declarator += fmt::format("[{}]", element.size / scalar.size);
    const std::string plain = fmt::format("{} {};", scalarName(scalar), declarator);
    // A spelling with __typeof__ can hold any string.
    if (element.name == scalarName(scalar) || element.name.find('(') != std::string::npos)
      return plain;
    return fmt::format("{} /* {} */", plain, element.name);
  }

  std::string body(const Type &type, const std::string &indent, bool aligns) {
    const std::string inner = indent + "  ";
    std::string lines;
    uint64_t end = 0;
    const auto padTo = [&](uint64_t offset) {
      if (offset > end)
        lines += fmt::format("{}uint8_t kloupe_padding{}[{}];\n", inner, paddings++,
                             type.record->isUnion ? offset : offset - end);
    };
    bool isAligned = !aligns || type.align == 1;
    for (const Field &field : type.record->fields) {
      padTo(field.offset);
      lines += inner;
      // One member carries the record's alignment: the first that starts on it and has a name.
      if (!isAligned && !field.name.empty() && field.offset % type.align == 0) {
        lines += fmt::format("KLOUPE_ALIGNAS({}) ", type.align);
        isAligned = true;
      }
      lines += member(field, inner, aligns) + '\n';
      end = std::max(end, field.offset + field.size);
    }
    padTo(type.size);
    return "{\n" + lines + indent + '}';
  }

  std::vector<const Record *> declared;
  size_t members = 0;
  unsigned paddings = 0;
};

} // namespace

std::string emitHostHeader(const Types &device) {
  Emitter emitter;
  for (const Type *type : device.reached)
    emitter.declare(*type);
  return emitter.text + "\n#undef KLOUPE_ALIGNAS\n#undef KLOUPE_ASSERT\n";
}

} // namespace kloupe::compile::layout
