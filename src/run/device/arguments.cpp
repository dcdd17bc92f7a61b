#include "device/arguments.h"

#include "support/text.h"

#include <algorithm>

namespace kloupe::engine {
namespace {

using namespace launch;
using Kind = Parameter::Kind;

std::string_view typeNameOf(const Image &image) {
  const bool isDepth = image.order == ChannelOrder::Depth;
  switch (image.type) {
  case ImageType::Image1D:
    return "image1d_t";
  case ImageType::Image1DArray:
    return "image1d_array_t";
  case ImageType::Image1DBuffer:
    return "image1d_buffer_t";
  case ImageType::Image2D:
    return isDepth ? "image2d_depth_t" : "image2d_t";
  case ImageType::Image2DArray:
    return isDepth ? "image2d_array_depth_t" : "image2d_array_t";
  default:
    return "image3d_t";
  }
}

std::string describe(const Argument &argument) {
  if (const auto *value = std::get_if<ValueArgument>(&argument))
    return "a value of " + counted(value->bytes.size(), "byte");
  if (const auto *image = std::get_if<ImageArgument>(&argument))
    return fmt::format("an {}", typeNameOf(image->image));
  return std::holds_alternative<BufferArgument>(argument)  ? "a buffer"
         : std::holds_alternative<LocalArgument>(argument) ? "local memory"
         : std::holds_alternative<Sampler>(argument)       ? "a sampler"
                                                           : "null";
}

/// What the parameter takes, if the argument is not that.
std::optional<std::string> mismatch(const Argument &argument, const Parameter &parameter) {
  const auto unless = [](bool fits, std::string wanted) {
    return fits ? std::nullopt : std::optional(std::move(wanted));
  };
  const auto *value = std::get_if<ValueArgument>(&argument);
  const auto *image = std::get_if<ImageArgument>(&argument);
  switch (parameter.kind) {
  case Kind::Value: {
    if (parameter.mayBeAddress && (std::holds_alternative<BufferArgument>(argument) ||
                                   std::holds_alternative<NullArgument>(argument)))
      return std::nullopt;
    const bool threeLanes = parameter.element && parameter.baseType.ends_with('3');
    return unless(value && (value->bytes.size() == parameter.size ||
                            (threeLanes && value->bytes.size() == parameter.size / 4 * 3)),
                  "a value of " + counted(parameter.size, "byte"));
  }
  case Kind::Pointer:
    if (parameter.space == Space::Local)
      return unless(std::holds_alternative<LocalArgument>(argument),
                    R"(local memory, {"local": BYTES})");
    return unless(std::holds_alternative<BufferArgument>(argument) ||
                      std::holds_alternative<NullArgument>(argument) ||
                      (value && value->bytes == std::vector<uint8_t>(sizeof(uint64_t))),
                  "a buffer or null");
  case Kind::Image:
    return unless(image && typeNameOf(image->image) == parameter.baseType,
                  "an " + parameter.baseType);
  default:
    return unless(std::holds_alternative<Sampler>(argument), "a sampler");
  }
}

void checkAddressBits(const Launch &launch) {
  if (!launch.program || !launch.program->has32BitDevice())
    return;
  for (size_t axis = 0; axis < launch.global.size(); ++axis)
    if (launch.global[axis] > UINT32_MAX || launch.offset[axis] > UINT32_MAX - launch.global[axis])
      fail("the global size and offset along dimension {} do not fit the device's 32-bit size_t",
           axis);
  if (std::ranges::any_of(launch.memory, &launch::Memory::svmAddress))
    fail("the engine does not support shared virtual memory on a device with 32-bit addresses");
}

} // namespace

std::vector<std::string> checkArguments(const Launch &launch, const Signature &signature) {
  checkAddressBits(launch);
  for (const Parameter &parameter : signature.parameters)
    if (parameter.kind == Kind::Pipe || parameter.kind == Kind::Queue)
      throw Unsupported(fmt::format("the engine does not support {}: `{}`",
                                    parameter.kind == Kind::Pipe ? "pipes" : "device-side enqueue",
                                    parameter.declaration));
  const auto refuse = [&](const std::string &problem) {
    fail("{}\n  the kernel is {}", problem, signature.describe());
  };
  const size_t given = launch.arguments.size();
  const size_t wanted = signature.parameters.size();
  if (given != wanted)
    refuse(fmt::format("the launch has {} and the kernel takes {}: {}", counted(given, "argument"),
                       wanted,
                       given < wanted ? fmt::format("args[{}], `{}`, is missing", given,
                                                    signature.parameters[given].name)
                                      : fmt::format("args[{}] is one too many", wanted)));

  std::vector<std::string> warnings;
  for (size_t index = 0; index < given; ++index) {
    const Argument &argument = launch.arguments[index];
    const Parameter &parameter = signature.parameters[index];
    if (const std::optional<std::string> needed = mismatch(argument, parameter))
      refuse(fmt::format("args[{}] is {}, but `{}` takes {}", index, describe(argument),
                         parameter.declaration, *needed));
    if (const std::optional<launch::Window> window = windowOf(argument);
        window &&
        (window->memory >= launch.memory.size() || window->range.begin > window->range.end ||
         window->range.end > launch.memory[window->memory].bytes.size()))
      refuse(fmt::format("args[{}], `{}`, reaches beyond its memory", index, parameter.name));
    const auto *value = std::get_if<ValueArgument>(&argument);
    if (value && value->element && parameter.kind == Kind::Value && parameter.element &&
        isFloating(*value->element) != isFloating(*parameter.element))
      warnings.push_back(fmt::format("args[{}] is given as {}, and `{}` takes its bits unconverted",
                                     index, nameOf(*value->element), parameter.declaration));
  }
  return warnings;
}

} // namespace kloupe::engine
