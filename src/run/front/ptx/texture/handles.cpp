#include "front/ptx/texture/handles.h"

namespace kloupe::engine::ptx {
namespace {

/// The descriptors that this block has used.
struct Used {
  std::set<uint64_t> handles;
  uint64_t last = 0;
};

const TextureDescriptor *peek(Group &group, const Location &at, bool isSurface) {
  if (at.offset > at.object.size || at.object.size - at.offset < sizeof(TextureDescriptor) ||
      group.isRetired(at.object))
    return nullptr;
  const uint8_t *bytes = group.plane(at, &abi::Object::data, group.context.item);
  if (reinterpret_cast<uintptr_t>(bytes) % alignof(TextureDescriptor) != 0)
    return nullptr;
  const auto *found = reinterpret_cast<const TextureDescriptor *>(bytes);
  const uint32_t mark = isSurface ? TextureDescriptor::surfaceMark : TextureDescriptor::textureMark;
  return found->mark == mark && isWellFormed(*found) ? found : nullptr;
}

using Property = uint32_t (*)(const TextureDescriptor &, const launch::TextureLevel &);

/// PTX numbers them as wrap, mirror, clamp_ogl, clamp_to_edge and clamp_to_border.
template <size_t axis>
uint32_t addressingOf(const TextureDescriptor &texture, const launch::TextureLevel &) {
  constexpr uint32_t numbers[] = {0, 3, 1, 4};
  return numbers[static_cast<size_t>(texture.addressing[axis]) % std::size(numbers)];
}

// As on the GPU, the first dimension that a texture lacks counts its layers.
constexpr std::pair<std::string_view, Property> properties[] = {
    {"width", [](const auto &, const auto &level) { return level.width; }},
    {"height",
     [](const auto &texture, const auto &level) {
       return texture.levels[0].height > 1 || level.depth > 1 ? level.height : texture.layers;
     }},
    {"depth",
     [](const auto &texture, const auto &level) {
       return texture.levels[0].depth > 1 ? level.depth : level.height > 1 ? texture.layers : 0;
     }},
    {"array_size", [](const auto &texture, const auto &) { return texture.layers; }},
    {"num_mipmap_levels",
     [](const auto &texture, const auto &) -> uint32_t {
       return texture.levelCount > 1 ? texture.levelCount : 0;
     }},
    {"num_samples", [](const auto &, const auto &) { return 0U; }},
    {"normalized_coords",
     [](const auto &texture, const auto &) -> uint32_t { return texture.normalizedCoordinates; }},
    {"filter_mode",
     [](const auto &texture, const auto &) -> uint32_t { return texture.filtersLinearly; }},
    {"channel_data_type",
     [](const auto &texture, const auto &) { return static_cast<uint32_t>(texture.format); }},
    {"addr_mode_0", addressingOf<0>},
    {"addr_mode_1", addressingOf<1>},
    {"addr_mode_2", addressingOf<2>}};

/// Its operands are the handle and a level.
struct Query final : Service {
  bool isSurface = false;
  Property property = nullptr; ///< Without one, it tells whether the handle is valid.

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    if (!property)
      return operands.answer(peek(group, group.locate(operands.bits(0)), isSurface) != nullptr);
    const TextureDescriptor *texture = findDescriptor(group, site, operands.bits(0), isSurface);
    const uint64_t level = operands.bits(1);
    operands.answer(
        texture && level < texture->levelCount ? property(*texture, texture->levels[level]) : 0);
  }
};

llvm::Value *ask(Lifter &lifter, const Instruction &instruction, const Query &query,
                 llvm::Value *level) {
  return callService(lifter, instruction,
                     {.operation = Operation::Call, .service = std::make_shared<Query>(query)},
                     lifter.builder.getInt64Ty(),
                     {readHandle(lifter, instruction.operand(1)), level});
}

} // namespace

const TextureDescriptor *findDescriptor(Group &group, uint32_t site, uint64_t handle,
                                        bool isSurface) {
  const Location at = group.locate(handle);
  const TextureDescriptor *found = peek(group, at, isSurface);
  if (found) {
    if (Used &used = group.state<Used>();
        std::exchange(used.last, handle) != handle && used.handles.insert(handle).second)
      group.noteRead(site, at, sizeof *found);
    return found;
  }
  const bool wasDestroyed = group.isRetired(at.object);
  group.report(wasDestroyed ? FindingKind::UseAfterFree : FindingKind::NullAccess, site,
               [&](Finding &finding) {
                 finding.message = fmt::format(
                     wasDestroyed
                         ? fmt::runtime("`{}` is given a {} object that has been destroyed")
                         : fmt::runtime("`{}` is given no {} object"),
                     group.info.sites[site].builtin, isSurface ? "surface" : "texture");
               });
  return nullptr;
}

TextureGeometry takeGeometry(Instruction &instruction) {
  if (instruction.has("2dms") || instruction.has("a2dms"))
    instruction.refuse("multi-sample textures");
  const std::string_view word =
      instruction.takeOneOf({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  const bool isCube = word.ends_with("cube");
  return {isCube ? 3U : word[word.size() - 2] - '0', word.starts_with('a'), isCube};
}

llvm::Value *readHandle(Lifter &lifter, const PtxOperand &address) {
  return lifter.address(address, PtxSpace::Global);
}

llvm::Value *readLeading(Lifter &lifter, const PtxOperand &vector, unsigned count, PtxType type) {
  const PtxVariable *declared = lifter.variableOf(vector);
  const size_t given = vector.kind == PtxOperand::Vector   ? vector.parts.size()
                       : declared && vector.suffix.empty() ? declared->lanes
                                                           : 1;
  PtxOperand leading{.kind = PtxOperand::Vector,
                     .parts = lifter.elements(vector, std::max<size_t>(given, count))};
  leading.parts.resize(count);
  return readRegisters(lifter, leading, count, type);
}

llvm::Value *readCoordinates(Lifter &lifter, const Instruction &instruction,
                             const PtxOperand &address, TextureGeometry geometry, PtxType type) {
  if (address.kind == PtxOperand::Address && address.parts.size() == 3)
    instruction.refuse("samplers apart from their textures");
  if (address.kind != PtxOperand::Address || address.parts.size() != 2)
    fail("{} needs an operand such as [handle, {{x, y}}]", instruction.mnemonic);
  return readLeading(lifter, address.parts.back(), geometry.dimensions + geometry.isLayered, type);
}

void liftQuery(Lifter &lifter, Instruction &instruction) {
  Query query;
  query.isSurface = instruction.name == "suq";
  const bool hasLevel = instruction.accept("level");
  for (const auto &[name, property] : properties)
    if (!query.property && instruction.accept(name))
      query.property = property;
  if (!query.property)
    instruction.refuse();
  instruction.takeOneOf({"b32"});
  instruction.expectOperands(hasLevel ? 3 : 2);
  llvm::Value *level =
      hasLevel ? lifter.read(instruction.operand(2), b32) : lifter.builder.getInt32(0);
  lifter.write(instruction.operand(0),
               lifter.builder.CreateTrunc(ask(lifter, instruction, query, level),
                                          lifter.builder.getInt32Ty()));
}

void liftHandleTest(Lifter &lifter, Instruction &instruction) {
  if (instruction.has("samplerref"))
    instruction.refuse("samplers apart from their textures");
  Query query;
  query.isSurface = instruction.takeOneOf({"texref", "surfref"}) == "surfref";
  instruction.expectOperands(2);
  lifter.write(
      instruction.operand(0),
      lifter.builder.CreateIsNotNull(ask(lifter, instruction, query, lifter.builder.getInt32(0))));
}

} // namespace kloupe::engine::ptx
