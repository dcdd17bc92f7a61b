// The half of FrameView for compiled code: registers, variables that move between them, and the
// names that CUDA and PTX give a thread's ids.
#include "debug/code/parameters.h"
#include "debug/expression/evaluate.h"
#include "debug/frame_view.h"

#include <llvm/ADT/StringRef.h>

#include <cstring>

namespace kloupe::debug {
namespace {

Value triple(const launch::Size3 &ids, Types &types) {
  const Type *type = types.named("dim3");
  if (!type) {
    const Type *number = &types.number(Type::Kind::Unsigned, 4);
    type = &types.add({.kind = Type::Kind::Struct,
                       .size = 12,
                       .name = "dim3",
                       .members = std::make_shared<std::vector<Member>>(std::vector<Member>{
                           {"x", number, 0}, {"y", number, 4}, {"z", number, 8}})});
  }
  std::vector<uint8_t> bytes(12);
  for (size_t axis = 0; axis < ids.size(); ++axis)
    std::memcpy(&bytes[4 * axis], &ids[axis], 4);
  return Value::of(*type, std::move(bytes));
}

} // namespace

Value FrameView::parameterValue(const Type &type, const Home &home) const {
  std::vector<uint8_t> bytes = argumentBytes(execution->launch(), execution->target(), home.index);
  bytes.erase(bytes.begin(),
              bytes.begin() + std::clamp<int64_t>(home.offset, 0, std::ssize(bytes)));
  return Value::of(type, std::move(bytes));
}

Value FrameView::compiledValue(const Variable &variable, const Frame *frame) const {
  Types &types = execution->program().symbols().types;
  const engine::DebugTarget &target = execution->target();
  const Home *home = variable.homeAt(frame ? symbols().sites[frame->site].instruction : 0);
  if (!home || (home->kind == Home::Kind::Slot && !frame))
    return Value::of(types.absent(), {});
  if (home->kind == Home::Kind::Constant) {
    const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(home->index);
    return Value::of(*variable.type, {bytes.begin(), bytes.end()});
  }
  if (home->kind == Home::Kind::Parameter)
    return parameterValue(*variable.type, *home);

  engine::Pointer address = home->kind == Home::Kind::Slot
                                ? execution->item(item).addresses[frame->firstAddress + home->index]
                                : execution->variableAddress(home->index);
  if (address == 0)
    return Value::of(types.absent(), {});
  address += home->offset;
  if (home->pointsBefore) {
    uint64_t unset = 0;
    if (!target.read(address, item, {reinterpret_cast<uint8_t *>(&address), sizeof address},
                     {reinterpret_cast<uint8_t *>(&unset), sizeof unset}) ||
        unset != 0)
      return Value::of(types.absent(), {});
    address += *home->pointsBefore;
  }
  // Shared memory that the launch sizes is declared with no length.
  const Type *type = variable.type;
  if (type->isArray() && type->count == 0 && type->element->size != 0)
    if (std::optional<engine::NamedObject> object = target.allocationOf(address))
      type = &types.array(*type->element, object->size / type->element->size);
  Value value = Value::at(*type, address, variable.space);
  value.wanders = variable.homes.size() > 1;
  return value;
}

/// "%r5" or "v3", with or without gdb's "$"; half of a pair such as "vcc_lo"; or a run such as
/// "s[4:5]".
std::optional<Value> FrameView::registerNamed(std::string_view name) const {
  if (!selected)
    return std::nullopt;
  const Function &function = symbols().hostOf(symbols().functions[selected->function]);
  auto find = [&](const std::string &spelling) -> std::optional<Value> {
    for (const std::string &each : {spelling, "%" + spelling})
      if (const Variable *found =
              function.findInCode(each, symbols().sites[selected->site].instruction);
          found && found->homes.front().kind != Home::Kind::Parameter)
        return compiledValue(*found, selected);
    return std::nullopt;
  };
  llvm::StringRef text = name;
  text.consume_front("$");
  if (std::optional<Value> whole = find(text.str()))
    return whole;
  Types &types = execution->program().symbols().types;
  if (const bool isHigh = text.consume_back("_hi"); isHigh || text.consume_back("_lo")) {
    const std::optional<Value> pair = find(text.str());
    if (!pair || pair->type->size < (isHigh ? 8 : 4))
      return std::nullopt;
    return partOf(*pair, types.bits(4), isHigh ? 4 : 0);
  }
  auto [file, range] = text.split('[');
  unsigned low = 0;
  unsigned high = 0;
  if (range.consumeInteger(10, low) || !range.consume_front(":") || range.consumeInteger(10, high))
    return std::nullopt;
  std::optional<Value> first = find(file.str() + std::to_string(low));
  std::optional<Value> last = find(file.str() + std::to_string(high));
  if (!first || !last || low > high ||
      last->address - first->address != (high - low) * first->type->size)
    return std::nullopt;
  const uint64_t count = high - low + 1;
  return Value::at(count <= 2 ? types.bits(4 * count) : types.array(*first->type, count),
                   first->address, Space::Private);
}

std::optional<Value> FrameView::builtinVariable(std::string_view name) const {
  Types &types = execution->program().symbols().types;
  const engine::DebugTarget &target = execution->target();
  const findings::WorkItem ids = target.workItem(execution->event().group, item);
  const unsigned width = target.lanes() > 1 ? target.lanes() : 32;
  auto is = [&](std::string_view word, std::string_view other) {
    return name == word || name == other;
  };
  if (is("threadIdx", "%tid"))
    return triple(ids.local, types);
  if (is("blockIdx", "%ctaid"))
    return triple(ids.group, types);
  if (is("blockDim", "%ntid"))
    return triple(target.localSize(), types);
  if (is("gridDim", "%nctaid"))
    return triple(target.groupCounts(), types);
  if (is("warpSize", "WARP_SZ"))
    return Value::integer(types.intType(), width);
  if (is("$lane", "%laneid"))
    return Value::integer(types.intType(), item % width);
  if (is("$wave", "%warpid"))
    return Value::integer(types.intType(), item / width);
  if (name == "$pc" && selected)
    return Value::integer(types.sizeType(), symbols().instructionAt(selected->site).address);
  return std::nullopt;
}

std::optional<Value> FrameView::implicitName(const std::string &name) {
  const Variable *self =
      selected ? symbols().functions[selected->function].find("this", 0) : nullptr;
  if (self && self->type->isPointer() && self->type->element->isRecord())
    if (Value pointer = compiledValue(*self, selected); pointer.type->isPointer())
      if (load(pointer, *this); !pointer.isUnset())
        if (std::optional<Value> member = findMember(elementOf(pointer, 0, *this), name, *this))
          return member;
  return builtinVariable(name);
}

std::optional<Value> FrameView::compiledName(std::string_view name) const {
  for (const Variable &parameter : execution->parameters())
    if (name == parameter.name || name == parameter.symbol ||
        name == fmt::format("arg{}", parameter.argument - 1))
      return compiledValue(parameter, selected);
  if (std::optional<Value> found = registerNamed(name))
    return found;
  for (const Variable &global : symbols().globals)
    if (name == global.symbol)
      return compiledValue(global, nullptr);
  return std::nullopt;
}

std::vector<NamedValue> FrameView::registers() {
  std::vector<NamedValue> result;
  if (!selected)
    return result;
  for (const Variable &each : symbols().hostOf(symbols().functions[selected->function]).registers)
    if (each.homeAt(symbols().sites[selected->site].instruction))
      result.push_back({&each, compiledValue(each, selected)});
  return result;
}

std::vector<NamedValue> FrameView::compiledMemory(Space space) {
  std::vector<NamedValue> result;
  auto add = [&](const Variable &variable, const Frame *frame) {
    const bool points = variable.argument != 0 && variable.type->isPointer();
    if ((points ? variable.type->space : variable.space) != space ||
        std::ranges::any_of(
            result, [&](const NamedValue &known) { return known.variable->name == variable.name; }))
      return;
    const Value value = compiledValue(variable, frame);
    const Value shown = points ? extent(value) : value;
    // A pointer that is still one leads to no buffer.
    if (shown.type != &types().absent() && shown.type->size != 0 &&
        !(points && shown.type->isPointer()))
      result.push_back({&variable, shown});
  };
  // Source's own names and types come first, and hide those of the code.
  const std::vector<Frame> &frames = execution->item(item).frames;
  for (const Variable &variable : kernel().variables)
    add(variable, frames.empty() ? nullptr : &frames.front());
  for (const std::vector<Variable> *list :
       {&execution->parameters(), &kernel().storage, &symbols().globals})
    for (const Variable &variable : *list)
      add(variable, frames.empty() ? nullptr : &frames.front());
  return result;
}

} // namespace kloupe::debug
