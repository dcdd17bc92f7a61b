#include "debug/frame_view.h"

#include <charconv>

namespace kloupe::debug {
namespace {

bool isBefore(Position position, const Variable &variable) {
  return position.file == variable.declared.file && position.line < variable.declared.line &&
         variable.space == Space::Private && variable.argument == 0;
}

Value unsetValue(const Type &type) {
  Value value = Value::at(type, 0, Space::Private);
  value.snapshot = std::make_shared<Snapshot>(
      Snapshot{std::vector<uint8_t>(type.size), std::vector<uint8_t>(type.size, 0xff)});
  return value;
}

Value variableAt(const Variable &variable, engine::Pointer address) {
  if (variable.constant)
    return Value::integer(*variable.type, *variable.constant);
  return Value::at(*variable.type, address, variable.space);
}

} // namespace

FrameView::FrameView(Execution &launch, unsigned workItem, size_t level)
    : execution(&launch), item(workItem) {
  const std::vector<Frame> &frames = launch.item(item).frames;
  if (level < frames.size())
    selected = &frames[frames.size() - 1 - level];
}

FrameView &FrameView::forUser(const History &values) {
  history = &values;
  return *this;
}

const Function &FrameView::kernel() const { return *symbols().kernel(execution->launch().kernel); }

Value FrameView::valueOf(const Function &function, const Frame &frame, uint32_t index) const {
  const Variable &variable = function.variables[index];
  // Its memory may still hold the value from a loop's last iteration.
  if (isBefore(symbols().sites[frame.site].position, variable))
    return unsetValue(*variable.type);
  return variableAt(variable, execution->item(item).addresses[frame.firstAddress + index]);
}

Value FrameView::globalValue(size_t index) const {
  return variableAt(symbols().globals[index], execution->globalAddress(index));
}

std::optional<Value> FrameView::bufferArgument(const Variable &parameter) const {
  if (parameter.argument == 0 || !parameter.type->isPointer())
    return std::nullopt;
  return Value::integer(*parameter.type, execution->target().argument(parameter.argument - 1));
}

std::optional<Value> FrameView::remembered(std::string_view name) const {
  if (!history || !name.starts_with('$'))
    return std::nullopt;
  // $N counts from the first value, and $$N back from the last.
  bool backwards = name == "$" || name.starts_with("$$");
  std::string_view digits = name.substr(name.starts_with("$$") ? 2 : 1);
  size_t number = digits.empty() ? name.size() - 1 : SIZE_MAX;
  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end())
    return std::nullopt;
  if (backwards)
    number = history->size() - std::min(number, history->size());
  if (number == 0 || number > history->size())
    fail("the history has no value {}", name);
  return (*history)[number - 1];
}

std::optional<Value> FrameView::lookUp(const std::string &name) {
  std::optional<uint32_t> later;
  if (selected) {
    const Function &function = symbols().functions[selected->function];
    const Site &site = symbols().sites[selected->site];
    for (std::optional<uint32_t> scope = site.scope; scope; scope = function.scopes[*scope].parent)
      for (uint32_t index : function.scopes[*scope].variables)
        if (function.variables[index].name == name) {
          if (!isBefore(site.position, function.variables[index]))
            return valueOf(function, *selected, index);
          later = index;
        }
  } else {
    for (const Variable &parameter : kernel().variables)
      if (parameter.name == name && parameter.argument != 0)
        return bufferArgument(parameter);
  }
  for (size_t index = 0; index < symbols().globals.size(); ++index)
    if (symbols().globals[index].name == name)
      return globalValue(index);
  if (later)
    return valueOf(symbols().functions[selected->function], *selected, *later);
  return remembered(name);
}

Geometry FrameView::geometry() {
  const launch::Launch &launch = execution->launch();
  const engine::DebugTarget &target = execution->target();
  return {launch.dimensions, launch.global, target.localSize(), launch.offset,
          target.workItem(execution->event().moment.group, item).global};
}

void FrameView::read(uint64_t address, std::span<uint8_t> bytes, std::span<uint8_t> unset) {
  if (execution->target().read(address, item, bytes, unset))
    return;
  if (std::optional<engine::NamedObject> nearest = execution->target().allocationOf(address))
    fail("cannot access memory at {}: '{}' has {} bytes", describe(address), nearest->name,
         nearest->size);
  fail("cannot access memory at address {:#x}", address);
}

void FrameView::write(uint64_t address, std::span<const uint8_t> bytes) {
  if (!history)
    fail("an assignment is not allowed here; did you mean ==?");
  execution->write(address, item, bytes);
}

std::string FrameView::describe(uint64_t address) {
  std::optional<engine::NamedObject> allocation = execution->target().allocationOf(address);
  if (!allocation)
    return {};
  auto offset = static_cast<int64_t>(address - allocation->start);
  return offset == 0 ? allocation->name : fmt::format("{}{:+}", allocation->name, offset);
}

std::vector<NamedValue> FrameView::arguments() {
  std::vector<NamedValue> result;
  if (!selected)
    return result;
  const Function &function = symbols().functions[selected->function];
  for (uint32_t index : function.scopes[0].variables)
    if (function.variables[index].argument != 0)
      result.push_back({&function.variables[index], valueOf(function, *selected, index)});
  return result;
}

std::vector<NamedValue> FrameView::locals() {
  std::vector<NamedValue> result;
  if (!selected)
    return result;
  const Function &function = symbols().functions[selected->function];
  for (std::optional<uint32_t> scope = symbols().sites[selected->site].scope; scope;
       scope = function.scopes[*scope].parent)
    for (uint32_t index : function.scopes[*scope].variables)
      if (function.variables[index].argument == 0)
        result.push_back({&function.variables[index], valueOf(function, *selected, index)});
  return result;
}

std::vector<NamedValue> FrameView::globals() {
  std::vector<NamedValue> result;
  for (size_t index = 0; index < symbols().globals.size(); ++index)
    result.push_back({&symbols().globals[index], globalValue(index)});
  return result;
}

Value FrameView::extent(Value value) {
  if (!value.type->isPointer() || value.type->element->size == 0)
    return value;
  load(value, *this);
  std::optional<engine::NamedObject> allocation = execution->target().allocationOf(value.bits());
  if (value.isUnset() || !allocation || value.bits() - allocation->start >= allocation->size)
    return value;
  uint64_t bytes = allocation->size - (value.bits() - allocation->start);
  const Type &element = *value.type->element;
  return Value::at(types().array(element, bytes / element.size), value.bits(), value.type->space);
}

std::vector<NamedValue> FrameView::memory(Space space) {
  std::vector<NamedValue> result;
  const Function &function = kernel();
  const std::vector<Frame> &frames = execution->item(item).frames;
  for (uint32_t index = 0; index < function.variables.size(); ++index) {
    const Variable &variable = function.variables[index];
    if (std::optional<Value> pointer = bufferArgument(variable);
        pointer && variable.type->space == space)
      result.push_back({&variable, extent(*pointer)});
    else if (variable.space == space && !frames.empty())
      result.push_back({&variable, valueOf(function, frames.front(), index)});
  }
  return result;
}

} // namespace kloupe::debug
