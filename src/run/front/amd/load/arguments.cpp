#include "front/amd/load/arguments.h"

#include "formats/amd/catalyst.h"
#include "formats/amd/gallium.h"
#include "formats/reading.h"
#include "front/amd/execute/step.h"

namespace kloupe::amd {
namespace {

using engine::Parameter;
using engine::Space;
using formats::roundUp;

constexpr uint64_t mostArgumentBytes = 1 << 19;

/// Of a scalar or vector type.
std::optional<uint64_t> sizeOfType(std::string_view type) {
  for (const formats::amd::ScalarType &scalar : formats::amd::scalarTypes())
    for (unsigned count : {1, 2, 3, 4, 8, 16})
      if (type == (count == 1 ? std::string(scalar.name) : fmt::format("{}{}", scalar.name, count)))
        return scalar.size * (count == 3 ? 4 : count);
  return std::nullopt;
}

bool is32Bit(const model::Module &module) {
  std::optional<formats::elf::Header> header = formats::elf::peek(module.bytes);
  return module.format == "cal" ||
         (module.format.starts_with("catalyst") && header && !header->is64);
}

uint64_t pointerSizeOf(const model::Module &module) { return is32Bit(module) ? 4 : 8; }

std::optional<uint64_t> sizeOfValue(const model::Module &module, const model::Argument &argument) {
  if (argument.size)
    return argument.size;
  if (argument.type.ends_with('*') || isOneOf(argument.type, "size_t ptrdiff_t intptr_t uintptr_t"))
    return pointerSizeOf(module);
  return sizeOfType(argument.type == "counter32_t" ? "uint" : argument.type);
}

void describe(Parameter &parameter, size_t index, std::string type) {
  if (parameter.name.empty())
    parameter.name = fmt::format("arg{}", index);
  const bool isPointer = parameter.kind == Parameter::Kind::Pointer;
  if (isPointer && type.ends_with('*'))
    type.pop_back();
  if (type.empty() || type == "pointer" || type == "value")
    type = isPointer ? "void" : fmt::format("({} bytes)", parameter.size);
  parameter.declaration =
      isPointer ? fmt::format("{} {} *{}", nameOf(parameter.space), type, parameter.name)
                : fmt::format("{} {}", type, parameter.name);
  parameter.baseType = std::move(type);
}

Parameter parameterOf(const model::Module &module, const model::Argument &argument, size_t index) {
  Parameter parameter{.name = argument.name, .size = sizeOfValue(module, argument).value_or(0)};
  if (argument.type.find("image") != std::string::npos && !argument.type.ends_with('*')) {
    parameter.kind = Parameter::Kind::Image;
  } else if (argument.type == "sampler_t") {
    parameter.kind = Parameter::Kind::Sampler;
  } else if (!argument.space.empty()) {
    parameter.kind = Parameter::Kind::Pointer;
    parameter.space = argument.space == "local"      ? Space::Local
                      : argument.space == "constant" ? Space::Constant
                                                     : Space::Global;
  } else {
    parameter.mayBeAddress =
        parameter.size == sizeof(uint64_t) &&
        (argument.type.empty() || argument.type.ends_with("long") || argument.type.ends_with('*'));
  }
  describe(parameter, index, argument.type);
  return parameter;
}

Parameter parameterFor(const launch::Argument &argument, size_t index) {
  Parameter parameter{.kind = Parameter::Kind::Pointer, .space = Space::Global};
  if (const auto *value = std::get_if<launch::ValueArgument>(&argument))
    parameter = {.size = value->bytes.size(), .element = value->element};
  else if (std::holds_alternative<launch::LocalArgument>(argument))
    parameter.space = Space::Local;
  describe(parameter, index, "");
  return parameter;
}

/// "hidden_global_offset_x" and "HiddenGlobalOffsetX" both give "globaloffsetx".
std::string hiddenName(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name)
    if (std::isalnum(letter))
      plain += static_cast<char>(std::tolower(letter));
  return plain.starts_with("hidden") ? plain.substr(6) : plain;
}

void append(ArgumentLayout &layout, uint64_t size, uint64_t alignment, std::string hidden = {}) {
  layout.places.push_back(
      {roundUp(layout.size, std::max<uint64_t>(alignment, 1)), size, std::move(hidden)});
  layout.size = layout.places.back().offset + size;
}

void appendOffsets(ArgumentLayout &layout, uint64_t size) {
  for (const char *name : {"globaloffsetx", "globaloffsety", "globaloffsetz"})
    append(layout, size, size, name);
}

/// Each at a multiple of its size. A struct's alignment can only be guessed from its size.
void appendNaturally(ArgumentLayout &layout, const engine::Signature &signature,
                     uint64_t pointerSize, uint64_t localSize) {
  for (const Parameter &parameter : signature.parameters) {
    const bool isValue = parameter.kind == Parameter::Kind::Value;
    const uint64_t size = isValue                           ? parameter.size
                          : parameter.space == Space::Local ? localSize
                                                            : pointerSize;
    if (isValue && !parameter.element && !sizeOfType(parameter.baseType))
      append(layout, size, std::min<uint64_t>(size & -size, 8));
    else
      append(layout, std::bit_ceil(size), std::bit_ceil(size));
  }
}

/// For a kernel with no header, Mesa puts nine dwords first. Alignment counts from their end.
ArgumentLayout addMesasSizes(const model::Module &module, const model::Function &kernel,
                             ArgumentLayout layout) {
  const formats::amd::FunctionLayout &container = formats::amd::Layout::of(module)->at(kernel);
  if (!container.header.empty() || !container.descriptor.empty())
    return layout;
  ArgumentLayout whole;
  for (std::string_view name : {"groupcount", "globalsize", "groupsize"})
    for (char axis : {'x', 'y', 'z'})
      append(whole, 4, 4, std::string(name) + axis);
  for (ArgumentLayout::Place &place : layout.places) {
    place.offset += whole.size;
    whole.places.push_back(std::move(place));
  }
  whole.size += layout.size;
  return whole;
}

ArgumentLayout layOutGallium(const model::Module &module, const model::Function &kernel) {
  constexpr uint64_t recordBytes = 24, dimensions = 1, offsets = 2;
  enum Word : uint8_t { DeviceSize = 2, Alignment, SignExtends, Meaning };
  const formats::amd::GalliumFile file(module.bytes);
  auto found =
      std::ranges::find(file.kernels, kernel.name, &formats::amd::GalliumFile::Kernel::name);
  const Bytes records = found == file.kernels.end() ? Bytes() : found->arguments;
  ArgumentLayout layout;
  for (size_t index = 0; index < records.size() / recordBytes; ++index) {
    auto word = [&](uint64_t number) {
      return records.u32(index * recordBytes + 4 * number, "an argument");
    };
    if (word(Meaning) == offsets) {
      appendOffsets(layout, 4);
      continue;
    }
    append(layout, word(DeviceSize), word(Alignment),
           word(Meaning) == 0            ? ""
           : word(Meaning) == dimensions ? "griddims"
                                         : "none");
    layout.places.back().isSigned = word(SignExtends) != 0;
  }
  return layout;
}

std::optional<uint32_t> constantBufferOf(const model::Module &module, const model::Function &kernel,
                                         const model::Argument &argument) {
  const auto &slots = formats::amd::Layout::of(module)->at(kernel).constantBuffers;
  const auto found = slots.find(argument.name);
  return found == slots.end() ? std::nullopt : std::optional(found->second);
}

/// Catalyst 1.2 gives every four elements of a vector 16 bytes, however small they are.
void spreadSmallVector(ArgumentLayout::Place &place, std::string_view type) {
  if (type.starts_with('u'))
    type.remove_prefix(1);
  if (!isOneOf(type, "char8 char16 short8 short16"))
    return;
  place.piece = type.starts_with("char") ? 4 : 8;
  place.size = place.size / place.piece * 16;
}

ArgumentLayout layOut(const model::Module &module, const model::Function &kernel,
                      const engine::Signature &signature) {
  ArgumentLayout layout;
  const uint64_t pointerSize = pointerSizeOf(module);
  if (module.format == "gallium")
    return addMesasSizes(module, kernel, layOutGallium(module, kernel));
  if (module.format == "catalyst-2.0") {
    appendOffsets(layout, pointerSize);
    for (const char *name : {"printfbuffer", "defaultqueue", "completionaction"})
      append(layout, pointerSize, pointerSize, name);
    appendNaturally(layout, signature, pointerSize, pointerSize);
  } else if (!hasOpenSignature(module, kernel)) {
    for (const model::Argument &argument : kernel.arguments) {
      layout.places.push_back({argument.offset.value_or(layout.size),
                               argument.size.value_or(pointerSize),
                               argument.hidden ? hiddenName(argument.name) : ""});
      layout.places.back().constantBuffer = constantBufferOf(module, kernel, argument);
      if (module.format == "catalyst-1.2")
        spreadSmallVector(layout.places.back(), argument.type);
      layout.size = std::max(layout.size, layout.places.back().offset + layout.places.back().size);
    }
  } else if (module.format == "hsa") {
    appendNaturally(layout, signature, 8, 4);
    if (kernel.resources.argumentBytes.value_or(0) >= roundUp(layout.size, 8) + 8)
      appendOffsets(layout, 8);
  } else if (module.format == "amdgpu-elf") {
    appendNaturally(layout, signature, 8, 4);
    append(layout, 4, 4, "griddims");
    appendOffsets(layout, 4);
    return addMesasSizes(module, kernel, std::move(layout));
  } else {
    for (const Parameter &parameter : signature.parameters)
      append(layout, parameter.kind == Parameter::Kind::Value ? parameter.size : pointerSize, 16);
  }
  return layout;
}

} // namespace

bool hasOpenSignature(const model::Module &module, const model::Function &kernel) {
  if (module.format == "gallium")
    return false;
  return kernel.arguments.empty() ||
         std::ranges::any_of(kernel.arguments, [&](const model::Argument &argument) {
           return module.format == "catalyst-2.0" && !argument.hidden &&
                  parameterOf(module, argument, 0).kind == Parameter::Kind::Value &&
                  !sizeOfValue(module, argument);
         });
}

engine::Signature signatureOf(const model::Module &module, const model::Function &kernel,
                              const launch::Launch *launch) {
  engine::Signature signature{.name = kernel.name,
                              .uniformGroups =
                                  module.format != "hsa" && module.format != "catalyst-2.0"};
  if (const formats::amd::Layout *layout = formats::amd::Layout::of(module))
    signature.requiredLocalSize = layout->at(kernel).requiredGroupSize;
  std::vector<Parameter> &parameters = signature.parameters;
  for (const model::Argument &argument : kernel.arguments)
    if (!argument.hidden)
      parameters.push_back(parameterOf(module, argument, parameters.size()));
  for (size_t index = 0; launch && index < launch->arguments.size(); ++index) {
    const Parameter suggested = parameterFor(launch->arguments[index], index);
    if (kernel.arguments.empty())
      parameters.push_back(suggested);
    else if (index < parameters.size() && parameters[index].kind == Parameter::Kind::Value &&
             parameters[index].size == 0)
      parameters[index].size = suggested.size;
  }
  return signature;
}

ArgumentLayout layOutArguments(const model::Module &module, const model::Function &kernel,
                               const engine::Signature &signature) {
  ArgumentLayout layout = layOut(module, kernel, signature);
  for (const ArgumentLayout::Place &place : layout.places)
    if (place.offset > mostArgumentBytes || place.size > mostArgumentBytes - place.offset)
      fail("{}: its arguments take more than {} bytes", kernel.name, mostArgumentBytes);
  // The block is padded, and compilers read up to there.
  layout.size = std::max(roundUp(layout.size, module.format == "catalyst-1.2" ? 16 : 4),
                         std::min(kernel.resources.argumentBytes.value_or(0), mostArgumentBytes));
  return layout;
}

} // namespace kloupe::amd
