#include "debug/code/parameters.h"

#include "formats/demangle.h"
#include "support/text.h"

#include <llvm/ADT/StringRef.h>

#include <bit>
#include <cstring>

namespace kloupe::debug {
namespace {

const Type &typeOf(launch::Scalar scalar, Types &types) {
  return *types.named(launch::nameOf(scalar));
}

const Type &typeOfValue(const launch::ValueArgument &value, const engine::DebugTarget &target,
                        Types &types) {
  const uint64_t size = value.bytes.size();
  engine::Pointer address = 0;
  if (size == sizeof address)
    std::memcpy(&address, value.bytes.data(), size);
  if (!value.element && address != 0 && target.allocationOf(address))
    return types.pointer(types.bits(4), Space::Global);
  const Type &element = value.element ? typeOf(*value.element, types)
                                      : types.bits(size == 8       ? 8
                                                   : size % 4 == 0 ? 4
                                                   : size == 2     ? 2
                                                                   : 1);
  return size == element.size ? element : types.array(element, size / element.size);
}

const Type &typeOf(const launch::Argument &argument, const launch::Launch &launch,
                   const engine::DebugTarget &target, Types &types) {
  if (const auto *value = std::get_if<launch::ValueArgument>(&argument))
    return typeOfValue(*value, target, types);
  if (std::optional<launch::Window> window = launch::windowOf(argument))
    return types.pointer(typeOf(launch.memory[window->memory].element, types), Space::Global);
  return types.pointer(types.bits(4), std::holds_alternative<launch::LocalArgument>(argument)
                                          ? Space::Local
                                          : Space::Global);
}

/// The parameters that a C++ kernel's mangled name lists, such as "float const*".
std::vector<std::string> declaredParameters(const std::string &symbol) {
  const std::string name = formats::demangle(symbol);
  std::vector<std::string> parameters;
  if (!name.ends_with(')'))
    return parameters;
  int depth = 0;
  for (size_t end = name.size() - 1, at = end; depth >= 0 && at-- > 0;) {
    depth += (name[at] == ')' || name[at] == '>') - (name[at] == '(' || name[at] == '<');
    if (depth < 0 || (depth == 0 && name[at] == ','))
      parameters.emplace(parameters.begin(),
                         trim(name.substr(at + 1, std::exchange(end, at) - at - 1)));
  }
  return parameters;
}

/// Null unless it is a number or a vector, or a pointer to one.
const Type *declaredType(llvm::StringRef text, Types &types) {
  const bool isPointer = text.consume_back("*");
  text.consume_back(" volatile");
  text.consume_back(" const");
  const bool isUnsigned = text.consume_front("unsigned ");
  text.consume_front("signed ");
  const Type *type = types.named((isUnsigned ? "u" : "") + (text == "long long" ? "long"
                                                            : text == "__half"  ? "half"
                                                                                : text.str()));
  // CUDA's vectors of three are shorter than OpenCL's.
  if (!type || !type->lane().isNumber() || type->laneCount() == 3)
    return nullptr;
  return isPointer ? &types.pointer(*type, Space::Global) : type;
}

/// An application's launch holds nothing but bytes.
bool isUntyped(const launch::Argument &argument, const launch::Launch &launch,
               const Type &declared) {
  if (const auto *value = std::get_if<launch::ValueArgument>(&argument))
    return !value->element && value->bytes.size() == declared.size;
  const std::optional<launch::Window> window = launch::windowOf(argument);
  return window && declared.isPointer() &&
         launch.memory[window->memory].element == launch::Scalar::UChar;
}

} // namespace

std::vector<Variable> typeParameters(Program &program, const launch::Launch &launch,
                                     const engine::DebugTarget &target) {
  Types &types = program.symbols().types;
  const engine::Signature &signature = program.code().kernel(launch.kernel);
  const std::vector<std::string> declared = declaredParameters(signature.name);
  std::vector<Variable> result;
  for (unsigned index = 0; index < launch.arguments.size(); ++index) {
    const std::string &given = signature.parameters.at(index).name;
    const bool isNamed = !given.empty() && given.find("param_") == given.npos;
    const launch::Argument &argument = launch.arguments[index];
    const Type *type =
        declared.size() == launch.arguments.size() ? declaredType(declared[index], types) : nullptr;
    if (!type || !isUntyped(argument, launch, *type))
      type = &typeOf(argument, launch, target, types);
    result.push_back({.name = isNamed ? given : fmt::format("arg{}", index),
                      .type = type,
                      .argument = index + 1,
                      .homes = {{Home::Kind::Parameter, index}},
                      .symbol = given});
  }
  return result;
}

std::vector<uint8_t> argumentBytes(const launch::Launch &launch, const engine::DebugTarget &target,
                                   size_t index) {
  if (const auto *value = std::get_if<launch::ValueArgument>(&launch.arguments.at(index)))
    return value->bytes;
  const bool isNull = std::holds_alternative<launch::NullArgument>(launch.arguments[index]);
  const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(isNull ? 0 : target.argument(index));
  return {bytes.begin(), bytes.end()};
}

} // namespace kloupe::debug
