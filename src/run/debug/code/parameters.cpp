#include "debug/code/parameters.h"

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

} // namespace

std::vector<Variable> typeParameters(Program &program, const launch::Launch &launch,
                                     const engine::DebugTarget &target) {
  Types &types = program.symbols().types;
  const engine::Signature &signature = program.code().kernel(launch.kernel);
  std::vector<Variable> result;
  for (unsigned index = 0; index < launch.arguments.size(); ++index) {
    const std::string &given = signature.parameters.at(index).name;
    const bool isNamed = !given.empty() && given.find("param_") == given.npos;
    result.push_back({.name = isNamed ? given : fmt::format("arg{}", index),
                      .type = &typeOf(launch.arguments[index], launch, target, types),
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
