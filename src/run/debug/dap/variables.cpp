// The requests that read and change values.
#include "debug/dap/adapter.h"
#include "debug/expression/evaluate.h"
#include "debug/expression/format.h"
#include "support/text.h"

#include <llvm/Support/Base64.h>

#include <charconv>

namespace kloupe::debug::dap {
namespace {

/// For a client that does not ask for pages.
constexpr uint64_t mostChildren = 10000;
constexpr uint64_t mostBytes = uint64_t{16} << 20;
constexpr unsigned previewElements = 16;

bool isIndexed(const Type &type) { return type.isArray() || type.isVector(); }

/// `expression`, fit to be followed by `.name` or `[index]`.
std::string asOperand(const std::string &expression) {
  return expression.find_first_of(" +-*/&@(?") == expression.npos ? expression
                                                                  : "(" + expression + ")";
}

} // namespace

Adapter::FrameHandle Adapter::frameOf(const Json &arguments) const {
  if (!arguments.contains("frameId"))
    return {debugger.selectedItem(), debugger.selectedLevel()};
  size_t id = arguments["frameId"];
  if (id == 0 || id > frames.size())
    fail("frame {} is not from this stop", id);
  return frames[id - 1];
}

const Adapter::Container &Adapter::containerOf(const Json &arguments) const {
  size_t id = arguments.at("variablesReference");
  if (id == 0 || id > containers.size())
    fail("the variables {} are not from this stop", id);
  return containers[id - 1];
}

std::vector<Adapter::Child> Adapter::children(const Container &container, uint64_t first,
                                              uint64_t count) {
  std::vector<Child> result;
  const Type *type = container.value ? container.value->type : nullptr;
  uint64_t total = !type              ? container.variables.size()
                   : type->isRecord() ? type->members->size()
                                      : type->count;
  FrameView view = debugger.view(container.frame.item, container.frame.level);
  for (uint64_t index = first; index < total && index - first < count; ++index) {
    if (!type) {
      const auto &[variable, value] = container.variables[index];
      result.push_back({variable->name, variable->name, value});
    } else if (type->isRecord()) {
      const Member &member = (*type->members)[index];
      result.push_back({member.name.empty() ? fmt::format("<anonymous {}>", index) : member.name,
                        container.expression + (member.name.empty() ? "" : "." + member.name),
                        memberOf(*container.value, member, view)});
    } else {
      std::string name = fmt::format("[{}]", index);
      result.push_back(
          {name, container.expression + name, elementOf(*container.value, index, view)});
    }
  }
  return result;
}

Adapter::Child Adapter::childNamed(const Json &arguments) {
  const Container &container = containerOf(arguments);
  std::string name = arguments.at("name");
  uint64_t first = 0;
  bool indexed = name.starts_with('[');
  if (indexed)
    std::from_chars(name.data() + 1, name.data() + name.size(), first);
  for (Child &child : children(container, first, indexed ? 1 : mostChildren))
    if (child.name == name)
      return std::move(child);
  fail("there is no variable '{}' here", name);
}

Json Adapter::describe(const Child &child, FrameHandle frame, const Json &arguments) {
  FrameView view = debugger.view(frame.item, frame.level);
  bool hex = arguments.value("format", Json::object()).value("hex", false);
  Json result{{"value", formatOrError(child.value, view, {hex ? 'x' : '\0', previewElements})},
              {"type", typeName(*child.value.type)},
              {"variablesReference", 0}};
  try {
    Value parts = view.extent(child.value);
    if (parts.inMemory && !parts.snapshot && !parts.swizzled)
      result["memoryReference"] = fmt::format("{:#x}", parts.address);
    if (isIndexed(*parts.type))
      result["indexedVariables"] = std::min<uint64_t>(parts.type->count, INT32_MAX);
    if (isIndexed(*parts.type) || parts.type->isRecord()) {
      containers.push_back({frame, {}, parts, asOperand(child.expression)});
      result["variablesReference"] = containers.size();
    }
  } catch (const Error &) {
    // A pointer that cannot be read has no children, and its value says why.
  }
  return result;
}

Json Adapter::scopes(const Json &arguments) {
  FrameHandle frame = frameOf(arguments);
  FrameView view = debugger.view(frame.item, frame.level);
  Json list = Json::array();
  auto add = [&](const char *name, const char *hint, std::vector<NamedValue> variables) {
    containers.push_back({frame, std::move(variables)});
    list.push_back({{"name", name},
                    {"presentationHint", hint},
                    {"variablesReference", containers.size()},
                    {"namedVariables", containers.back().variables.size()},
                    {"expensive", false}});
  };
  // An editor opens the first, so that of code with no variables is its registers.
  std::vector<NamedValue> locals = view.locals();
  const bool isCompiled = debugger.stopped().program().symbols().isCompiled();
  if (!locals.empty() || !isCompiled)
    add("Locals", "locals", std::move(locals));
  if (isCompiled)
    add("Registers", "registers", view.registers());
  add("Arguments", "arguments", view.arguments());
  std::vector<NamedValue> globals = view.globals();
  if (isCompiled)
    std::erase_if(globals,
                  [](const NamedValue &each) { return each.variable->space == Space::Local; });
  if (!globals.empty())
    add("Program", "globals", std::move(globals));
  if (std::vector<NamedValue> shared = view.memory(Space::Local); isCompiled && !shared.empty())
    add("Shared memory", "globals", std::move(shared));
  return {{"scopes", list}};
}

Json Adapter::variables(const Json &arguments) {
  const Container &container = containerOf(arguments);
  Json list = Json::array();
  bool indexed = container.value && isIndexed(*container.value->type);
  if (arguments.value("filter", "") == (indexed ? "named" : "indexed"))
    return {{"variables", list}};
  uint64_t count = arguments.value("count", uint64_t{0});
  std::vector<Child> page =
      children(container, arguments.value("start", uint64_t{0}),
               (count == 0 ? mostChildren : std::min(count, mostChildren)) + 1);
  bool cut = page.size() > mostChildren && (count == 0 || count > mostChildren);
  if (cut || (count != 0 && page.size() > count))
    page.pop_back();
  for (const Child &child : page) {
    Json &entry = list.emplace_back(describe(child, container.frame, arguments));
    entry["name"] = child.name;
    entry["evaluateName"] = child.expression;
  }
  if (cut)
    list.push_back({{"name", "..."},
                    {"value", "more follow; ask for them with start and count"},
                    {"variablesReference", 0}});
  return {{"variables", list}};
}

Json Adapter::setVariable(const Json &arguments) {
  Child child = childNamed(arguments);
  FrameHandle frame = containerOf(arguments).frame;
  FrameView view = debugger.view(frame.item, frame.level);
  assign(child.value, evaluate(arguments.at("value").get<std::string>(), view), view);
  return describe(child, frame, arguments);
}

Json Adapter::evaluateRequest(const Json &arguments) {
  std::string text(trim(arguments.at("expression").get_ref<const std::string &>()));
  bool typed = arguments.value("context", "repl") == "repl";
  FrameHandle frame = frameOf(arguments);
  // The protocol has no requests for these two.
  std::string rest = text.substr(text.find(' ') + 1);
  if (typed && (text.starts_with("work-item ") || text.starts_with("who-wrote "))) {
    debugger.select(frame.item, frame.level);
    afterResponse([=, this] {
      return text.starts_with("who") ? debugger.goToLastWrite(rest)
                                     : debugger.goToWorkItem(parseCoordinates(rest));
    });
    return {{"result", ""}, {"variablesReference", 0}};
  }
  // Only what the user types may assign.
  FrameView view = typed ? debugger.view(frame.item, frame.level)
                         : FrameView(debugger.stopped(), frame.item, frame.level);
  Value value = evaluate(text, view);
  copyBytes(value, view, 1);
  Json result = describe({text, text, value}, frame, arguments);
  result["result"] = result["value"];
  result.erase("value");
  return result;
}

Json Adapter::readMemory(const Json &arguments) {
  FrameView view = debugger.view();
  std::string reference = arguments.at("memoryReference");
  Value start = evaluate(reference, view);
  load(start, view);
  uint64_t address = start.bits() + arguments.value("offset", int64_t{0});
  uint64_t wanted = std::min(arguments.at("count").get<uint64_t>(), mostBytes);
  std::vector<uint8_t> bytes;
  uint64_t unreadable = wanted;
  if (auto allocation = debugger.stopped().target().allocationOf(address)) {
    uint64_t offset = address - allocation->start;
    bytes.resize(offset < allocation->size ? std::min(wanted, allocation->size - offset) : 0);
    unreadable = address < allocation->start ? std::min(wanted, 0 - offset) : wanted - bytes.size();
  }
  if (!bytes.empty())
    view.read(address, bytes, {});
  return {{"address", fmt::format("{:#x}", address)},
          {"data", llvm::encodeBase64(bytes)},
          {"unreadableBytes", unreadable}};
}

} // namespace kloupe::debug::dap
