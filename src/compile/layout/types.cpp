#include "compile/layout/types.h"

#include "support/error.h"

#include <algorithm>

namespace kloupe::compile::layout {

std::string displayName(const Type &type) {
  return type.record != nullptr && !type.record->names.empty() ? type.record->names.front()
                                                               : type.name;
}

std::vector<Field> visibleFields(const Type &type) {
  constexpr size_t mostFields = 10'000;
  std::vector<Field> fields;
  const auto add = [&](Field field) {
    if (fields.size() == mostFields)
      fail("{} has more than {} fields", displayName(type), mostFields);
    fields.push_back(std::move(field));
  };
  for (uint64_t lane = 0; type.kind == Kind::Vector && lane < type.count; ++lane) {
    const Type &each = *type.element;
    add({type.count <= 4 ? std::string(1, "xyzw"[lane]) : fmt::format("s{:x}", lane), &each,
         lane * each.size, each.size, each.align});
  }
  if (type.record == nullptr)
    return fields;
  for (const Field &field : type.record->fields) {
    if (!field.name.empty()) {
      add(field);
      continue;
    }
    for (Field &inner : visibleFields(*field.type)) {
      inner.offset += field.offset;
      add(std::move(inner));
    }
  }
  return fields;
}

std::vector<Gap> paddingOf(const Type &type) {
  std::vector<Field> fields = visibleFields(type);
  if (type.kind != Kind::Record && type.kind != Kind::Vector)
    return {};
  std::ranges::sort(fields, {}, &Field::offset);
  fields.push_back({.offset = type.size});
  std::vector<Gap> gaps;
  uint64_t end = 0;
  for (const Field &field : fields) {
    if (field.offset > end)
      gaps.push_back({end, field.offset - end});
    end = std::max(end, field.offset + field.size);
  }
  return gaps;
}

} // namespace kloupe::compile::layout
