// A record is a format byte, an attribute byte and a 16-bit field: a value, or the length of the
// data that follows. NVIDIA does not specify the attributes; these were matched with the output of
// cuobjdump -elf, and the rest are passed over.
#include "formats/nvidia/cubin_attributes.h"

#include "support/error.h"

#include <algorithm>

namespace kloupe::formats::nvidia {
namespace {

enum RecordFormat : uint8_t { NoValue = 1, Byte = 2, Half = 3, Sized = 4 };

enum AttributeId : uint8_t {
  MaxThreads = 0x05,
  RequiredThreads = 0x10,
  FrameSize = 0x11,
  MinStackSize = 0x12,
  Parameter = 0x17,
  ParameterBytes = 0x19,
  RegisterLimit = 0x1B,
  RegisterCount = 0x2F,
  IndirectBranches = 0x34,
  ClusterShape = 0x3D,
  LargeParameter = 0x45,
  BarrierCount = 0x4C,
  Annotations = 0x55,
};

constexpr uint32_t unknownStack = 0xFFFFFFFF;
constexpr uint16_t noRegisterLimit = 255;

uint32_t word(const Attribute &attribute, uint64_t index) {
  return attribute.data.u32(4 * index, "cubin attribute");
}

std::string shapeOf(const Attribute &attribute) {
  return fmt::format("{}, {}, {}", word(attribute, 0), word(attribute, 1), word(attribute, 2));
}

uint32_t volumeOf(const Attribute &attribute) {
  return word(attribute, 0) * word(attribute, 1) * word(attribute, 2);
}

model::Argument parameterOf(const Attribute &attribute) {
  model::Argument argument;
  argument.name = fmt::format("param_{}", word(attribute, 1) & 0xFFFF);
  argument.offset = word(attribute, 1) >> 16;
  argument.size =
      attribute.id == Parameter ? word(attribute, 2) >> 18 : word(attribute, 2) & 0xFFFF;
  return argument;
}

} // namespace

std::vector<Attribute> readAttributes(const Bytes &section) {
  std::vector<Attribute> attributes;
  for (uint64_t at = 0; at < section.size(); at += 4 + attributes.back().data.size()) {
    uint16_t field = section.u16(at + 2, "cubin attribute");
    uint8_t format = section.u8(at, "format");
    Attribute attribute{section.u8(at + 1, "attribute"), 0, {}};
    if (format == Sized)
      attribute.data = section.slice(at + 4, field, "cubin attribute");
    else if (format == Byte || format == Half)
      attribute.value = format == Byte ? field & 0xFF : field;
    attributes.push_back(std::move(attribute));
  }
  return attributes;
}

void applyModuleAttribute(const Attribute &attribute, model::Function &function) {
  if (attribute.id == RegisterCount) {
    function.resources.registers = word(attribute, 1);
  } else if (attribute.id == FrameSize && word(attribute, 1) != 0) {
    function.properties.push_back({"frame bytes", std::to_string(word(attribute, 1))});
  } else if (attribute.id == MinStackSize && word(attribute, 1) != unknownStack) {
    function.resources.scratchBytes = word(attribute, 1);
  } else if (attribute.id == MinStackSize) {
    function.resources.scratchBytes.reset();
    function.properties.push_back({"stack", "cannot be known before it runs"});
  }
}

void applyFunctionAttributes(const std::vector<Attribute> &attributes, model::Function &function) {
  for (const Attribute &attribute : attributes) {
    switch (attribute.id) {
    case Parameter:
    case LargeParameter:
      function.arguments.push_back(parameterOf(attribute));
      break;
    case ParameterBytes:
      function.resources.argumentBytes = attribute.value;
      break;
    case MaxThreads:
      function.resources.maxGroupSize = volumeOf(attribute);
      function.properties.push_back({"maxntid", shapeOf(attribute)});
      break;
    case RequiredThreads:
      function.resources.requiredGroupSize = volumeOf(attribute);
      function.properties.push_back({"reqntid", shapeOf(attribute)});
      break;
    case ClusterShape:
      function.properties.push_back({"cluster", shapeOf(attribute)});
      break;
    case RegisterLimit:
      if (attribute.value != noRegisterLimit)
        function.properties.push_back({"register limit", std::to_string(attribute.value)});
      break;
    case BarrierCount:
      function.resources.barriers = attribute.value;
      function.properties.push_back({"barriers", std::to_string(attribute.value)});
      break;
    default:
      break;
    }
  }
  std::ranges::sort(function.arguments, {}, &model::Argument::offset);
}

std::vector<uint64_t> spillsIn(const std::vector<Attribute> &attributes) {
  constexpr uint32_t spillOrRefill = 1;
  std::vector<uint64_t> addresses;
  for (const Attribute &attribute : attributes)
    // Pairs of a kind and an address. Other kinds have other lengths, so they end the list.
    for (uint64_t at = 0; attribute.id == Annotations && attribute.data.holds(4 * at, 8) &&
                          word(attribute, at) == spillOrRefill;
         at += 2)
      addresses.push_back(word(attribute, at + 1));
  std::ranges::sort(addresses);
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
  return addresses;
}

void addSpill(uint64_t address, model::Function &function) {
  // From sm_70 on, the opcode is the low 12 bits of an instruction, and bits 73 to 75 are the size.
  constexpr uint16_t storeLocal = 0x387, loadLocal = 0x983;
  constexpr uint8_t sizes[] = {1, 1, 2, 2, 4, 8, 16, 16};
  uint64_t offset = address - function.address;
  if (!function.code.holds(offset, 16))
    return;
  function.spills.push_back(address);
  uint16_t opcode = function.code.u16(offset, "a spill") & 0xfff;
  if (opcode != storeLocal && opcode != loadLocal)
    return;
  model::Resources &resources = function.resources;
  auto &total = opcode == storeLocal ? resources.spillStoreBytes : resources.spillLoadBytes;
  total = total.value_or(0) + sizes[function.code.u8(offset + 9, "a spill") >> 1 & 7];
}

std::map<uint64_t, std::vector<uint64_t>>
branchTargetsIn(const std::vector<Attribute> &attributes) {
  std::map<uint64_t, std::vector<uint64_t>> branches;
  for (const Attribute &attribute : attributes) {
    // For each branch: its address, a word of flags, a count, and that many targets.
    for (uint64_t at = 0; attribute.id == IndirectBranches && 4 * at < attribute.data.size();) {
      std::vector<uint64_t> &targets = branches[word(attribute, at)];
      uint64_t end = at + 3 + word(attribute, at + 2);
      for (at += 3; at < end; ++at)
        targets.push_back(word(attribute, at));
    }
  }
  return branches;
}

} // namespace kloupe::formats::nvidia
