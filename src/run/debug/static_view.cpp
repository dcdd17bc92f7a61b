#include "debug/static_view.h"

#include "support/error.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

/// Between two made-up addresses; more than any variable's size.
constexpr uint64_t spacing = uint64_t{1} << 40;

} // namespace

std::optional<Value> StaticView::lookUp(const std::string &name) {
  const Variable *variable =
      site ? symbols.functions[site->function].find(name, site->scope) : nullptr;
  // A local that is declared further on may not hide another of its name yet.
  bool isCertain = !variable || variable->declared <= site->position;
  if (auto global = std::ranges::find(symbols.globals, name, &Variable::name);
      !variable && global != symbols.globals.end())
    variable = &*global;
  if (!variable)
    return std::nullopt;
  if (variable->constant && isCertain)
    return Value::integer(*variable->type, *variable->constant);
  seen.push_back(isCertain ? variable : nullptr);
  return Value::at(*variable->type, seen.size() * spacing, variable->space);
}

std::optional<StaticView::Part> StaticView::locate(const Value &value) const {
  uint64_t index = value.address / spacing - 1;
  if (!value.inMemory || value.swizzled || value.snapshot || index >= seen.size())
    return std::nullopt;
  Part part{seen[index], value.address % spacing};
  if (!part.variable ||
      part.offset + std::min(value.type->size, spacing) > part.variable->type->size)
    return std::nullopt;
  return part;
}

Geometry StaticView::geometry() { fail("{}", notStopped); }
void StaticView::read(uint64_t, std::span<uint8_t>, std::span<uint8_t>) { fail("{}", notStopped); }
void StaticView::write(uint64_t, std::span<const uint8_t>) { fail("{}", notStopped); }

} // namespace kloupe::debug
