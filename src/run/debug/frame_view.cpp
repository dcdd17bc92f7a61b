#include "debug/frame_view.h"

#include "debug/expression/images.h"
#include "debug/function_call.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

constexpr std::string_view noAssignments = "an assignment is not allowed here; did you mean ==?";

bool isBefore(Position position, const Variable &variable) {
  return position.file == variable.declared.file && position.line < variable.declared.line &&
         variable.space == Space::Private && variable.argument == 0;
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

FrameView &FrameView::forUser() {
  mayAssign = true;
  return *this;
}

Value FrameView::valueOf(const Function &function, const Frame &frame, uint32_t index) const {
  const Variable &variable = function.variables[index];
  if (symbols().isCompiled())
    return compiledValue(variable, &frame);
  // Its memory may still hold the value from a loop's last iteration.
  if (isBefore(symbols().sites[frame.site].position, variable))
    return Value::of(*variable.type, {}, std::vector<uint8_t>(variable.type->size, 0xff));
  return variableAt(variable, execution->item(item).addresses[frame.firstAddress + index]);
}

Value FrameView::globalValue(size_t index) const {
  if (symbols().isCompiled())
    return compiledValue(symbols().globals[index], nullptr);
  return variableAt(symbols().globals[index], execution->globalAddress(index));
}

std::optional<Value> FrameView::bufferArgument(const Variable &parameter) const {
  if (parameter.argument == 0 ||
      !(parameter.type->isPointer() || parameter.type->name.starts_with("image")))
    return std::nullopt;
  return Value::integer(*parameter.type, execution->target().argument(parameter.argument - 1));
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
      if (parameter.name == name && parameter.argument - 1 < execution->launch().arguments.size())
        return symbols().isCompiled() ? parameterValue(*parameter.type, {Home::Kind::Parameter,
                                                                         parameter.argument - 1})
                                      : bufferArgument(parameter);
  }
  if (symbols().isCompiled())
    if (std::optional<Value> value = implicitName(name))
      return value;
  for (size_t index = 0; index < symbols().globals.size(); ++index)
    if (symbols().globals[index].name == name)
      return globalValue(index);
  if (later)
    return valueOf(symbols().functions[selected->function], *selected, *later);
  return symbols().isCompiled() ? compiledName(name) : std::nullopt;
}

Geometry FrameView::geometry() {
  const launch::Launch &launch = execution->launch();
  const engine::DebugTarget &target = execution->target();
  return {launch.dimensions, launch.global, target.localSize(), launch.offset,
          target.workItem(execution->event().group, item).global};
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
  if (!mayAssign)
    fail("{}", noAssignments);
  execution->write(address, item, bytes);
}

UserValues *FrameView::userValues(bool toChange) {
  if (toChange && !mayAssign)
    fail("{}", noAssignments);
  return execution->userValues();
}

std::optional<engine::ImageView> FrameView::image(uint64_t handle) {
  return execution->target().imageAt(handle);
}

std::optional<Value> FrameView::call(const std::string &name, std::span<const Value> arguments) {
  auto function = std::ranges::find(symbols().functions, name, &Function::name);
  if (function == symbols().functions.end())
    return std::nullopt;
  return callFunction(*execution, *function, arguments, *this);
}

std::string FrameView::describe(uint64_t address) {
  std::optional<engine::NamedObject> allocation = execution->target().allocationOf(address);
  if (!allocation)
    return {};
  // An application's allocation has no name but its address, which is shown anyway.
  if (allocation->name.starts_with('('))
    allocation->name = "allocation";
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
  if (result.empty() && function.kernel)
    for (const Variable &parameter : execution->parameters())
      result.push_back({&parameter, compiledValue(parameter, selected)});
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
  if (std::optional<Value> pixels = pixelsOf(value, *this))
    return *pixels;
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
  if (symbols().isCompiled())
    return compiledMemory(space);
  std::vector<NamedValue> result;
  const Function &function = kernel();
  const std::vector<Frame> &frames = execution->item(item).frames;
  for (uint32_t index = 0; index < function.variables.size(); ++index) {
    const Variable &variable = function.variables[index];
    if (std::optional<Value> pointer = bufferArgument(variable);
        pointer && (variable.type->isPointer() ? variable.type->space : Space::Global) == space)
      result.push_back({&variable, extent(*pointer)});
    else if (variable.space == space && !frames.empty())
      result.push_back({&variable, valueOf(function, frames.front(), index)});
  }
  return result;
}

} // namespace kloupe::debug
