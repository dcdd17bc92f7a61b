#include "debug/function_call.h"

#include "debug/expression/arithmetic.h"
#include "device/memory.h"
#include "support/text.h"

namespace kloupe::debug {
namespace {

constexpr const char *callerName = "kloupe_debugger_call";
constexpr double secondsAllowed = 10;

/// A kernel that makes the call, and a launch of it.
class Caller {
public:
  Caller(const Execution &stopped, Context &view, uint64_t resultSize)
      : execution(stopped), context(view) {
    launch.kernel = callerName;
    addBuffer("global", {std::vector<uint8_t>(resultSize), std::vector<uint8_t>(resultSize, 0xff)});
  }

  void pass(Value value, const Variable &parameter) {
    const Type &type = *parameter.type;
    if (type.kind == Type::Kind::Opaque)
      fail("the debugger cannot pass a value of type {} to a function", typeName(type));
    if (!type.isRecord()) {
      load(value, context);
      value = convert(value, type);
    } else if (value.type->members != type.members) {
      fail("{} must be a {}, not a {}", parameter.name, typeName(type), typeName(*value.type));
    }
    if (type.isPointer())
      passed.push_back(passPointer(value, parameter));
    else
      passed.push_back(
          fmt::format("*({} *){}", typeName(type), copyTo("private", copyBytes(value, context))));
  }

  std::string source(const Function &function) const {
    return fmt::format("kernel void {}({}) {{\n{}{} result = {}({});\n"
                       "__builtin_memcpy(buffer0, &result, sizeof result);\n}}\n",
                       callerName, join(parameters, ", "), statements, typeName(*function.returns),
                       function.name, join(passed, ", "));
  }

  launch::Launch launch;

private:
  std::string addBuffer(std::string_view space, Snapshot contents) {
    const size_t index = launch.memory.size();
    launch.arguments.emplace_back(
        launch::BufferArgument{.memory = index, .size = contents.bytes.size()});
    launch.memory.push_back({std::move(contents.bytes), engine::rangesOf(contents.unset, 0)});
    parameters.push_back(fmt::format("{} uchar *buffer{}", space, index));
    return fmt::format("buffer{}", index);
  }

  /// Returns the name of an array of bytes.
  std::string copyTo(std::string_view space, Snapshot contents) {
    if (space == "global" || space == "constant")
      return addBuffer(space, std::move(contents));
    const size_t size = contents.bytes.size();
    const std::string buffer = addBuffer("global", std::move(contents));
    statements += fmt::format("{0} uchar {1}_copy[{2}] __attribute__((aligned(128)));\n"
                              "__builtin_memcpy({1}_copy, {1}, {2});\n",
                              space, buffer, size);
    return buffer + "_copy";
  }

  std::string passPointer(const Value &pointer, const Variable &parameter) {
    if (pointer.isUnset())
      fail("the pointer for {} is unset", parameter.name);
    if (pointer.bits() == 0)
      return "0";
    const std::optional<engine::NamedObject> object =
        execution.target().allocationOf(pointer.bits());
    if (!object || object->size == 0)
      fail("the pointer for {} leads to no memory", parameter.name);
    const std::string_view space = nameOf(object->space);
    Types &types = context.types();
    std::string &copy = copies[object->start];
    if (copy.empty()) {
      const Type &bytes = types.array(types.number(Type::Kind::Unsigned, 1), object->size);
      copy = copyTo(space, copyBytes(Value::at(bytes, object->start, object->space), context));
    }
    // As a value, so that a call with another offset needs no new kernel.
    const Value offset = Value::integer(types.longType(), pointer.bits() - object->start);
    return fmt::format("({} void *)({} + *(global long *){})", space, copy,
                       addBuffer("global", copyBytes(offset, context)));
  }

  const Execution &execution;
  Context &context;
  std::vector<std::string> parameters;
  std::string statements;
  std::vector<std::string> passed;
  std::map<engine::Pointer, std::string> copies;
};

void requireCallable(const Function &function, const Symbols &symbols) {
  if (symbols.isCompiled())
    fail("the debugger can only call functions of OpenCL C source, and {} is compiled code",
         function.name);
  if (function.returns->size == 0 || function.returns->isPointer())
    fail("{} returns {}; the debugger calls a function on a copy of memory, so only a value can "
         "come back",
         function.name, function.returns->size == 0 ? "nothing" : "a pointer");
  const std::vector<bool> reached = symbols.reachableFrom(function);
  for (size_t index = 0; index < reached.size(); ++index)
    if (reached[index] && !symbols.functions[index].ties.empty())
      fail("{} cannot be called by itself, since it uses {}", function.name,
           symbols.functions[index].ties);
}

/// Adds `text` to the unit that has the function, which is the one in which it builds.
engine::Program &programWith(const std::string &text, Program &program) {
  std::unique_ptr<engine::Program> &known = program.callers[text];
  for (size_t unit = 0; !known; ++unit) {
    auto extended = std::make_shared<launch::Program>(program.source());
    extended->units.at(unit).sources.push_back({callerName, text});
    try {
      known = std::make_unique<engine::Program>(extended);
    } catch (const engine::BuildFailure &) {
      if (unit + 1 == extended->units.size())
        throw;
    }
  }
  return *known;
}

} // namespace

Value callFunction(Execution &execution, const Function &function, std::span<const Value> arguments,
                   Context &context) {
  requireCallable(function, execution.program().symbols());
  std::map<unsigned, const Variable *> parameters;
  for (const Variable &variable : function.variables)
    if (variable.argument != 0)
      parameters[variable.argument] = &variable;
  if (parameters.size() != arguments.size())
    fail("{} takes {}", function.name, counted(parameters.size(), "argument"));
  Caller caller(execution, context, function.returns->size);
  for (size_t index = 0; const auto &[number, parameter] : parameters)
    caller.pass(arguments[index++], *parameter);

  caller.launch.program = execution.launch().program;
  const engine::Result result =
      programWith(caller.source(function), execution.program())
          .run(caller.launch, {.threads = 1, .timeoutSeconds = secondsAllowed});
  if (result.outcome != engine::Outcome::Finished)
    fail("{} was given up after {} seconds", function.name, secondsAllowed);
  for (const findings::Finding &finding : result.findings)
    if (const findings::Frame &place = finding.stack.front(); place.file != callerName)
      fail("{} at {}:{}: {}", nameOf(finding.kind), place.file, place.line, finding.message);

  const launch::Memory &returned = caller.launch.memory.front();
  std::vector<uint8_t> unset(returned.bytes.size());
  for (uint64_t at = 0; at < unset.size(); ++at)
    unset[at] = returned.written.covers({at, at + 1}) ? 0 : 0xff;
  return Value::of(*function.returns, returned.bytes, std::move(unset));
}

} // namespace kloupe::debug
