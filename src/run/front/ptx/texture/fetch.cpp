// tex and tld4, and the table of the texture and surface instructions.
#include "front/ptx/matrix/elements.h"
#include "front/ptx/service_opcodes.h"
#include "front/ptx/texture/handles.h"

namespace kloupe::engine::ptx {
namespace {

struct Fetch final : Service {
  enum Operand : uint8_t { Handle, Coordinates, Offsets, Level, AlongY };
  enum class Mipmap : uint8_t { Base, Level, Gradients };

  TextureRequest form;
  Mipmap mipmap = Mipmap::Base;
  bool givesHalves = false;

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    const Carried result = operands.outcome();
    const TextureDescriptor *texture = findDescriptor(group, site, operands.bits(Handle), false);
    if (!texture) {
      std::ranges::fill(result.bytes, 0);
      return;
    }
    const Channels channels =
        sample(*texture, requestOf(operands), [&](uint64_t address, std::span<uint8_t> bytes) {
          std::array<uint8_t, sizeof(Channels)> unset{};
          group.load(site, group.locate(address),
                     {bytes, std::span(unset).first(bytes.size()), result.origin});
          if (result.unset.empty() || unset == decltype(unset){})
            return;
          // A gather puts one channel of each texel in every place.
          for (size_t byte = 0; byte < bytes.size(); ++byte) {
            const size_t channel = byte / channelBytes(*texture);
            const size_t size = result.unset.size() / 4;
            if (unset[byte] != 0 && channel == form.gathered.value_or(channel))
              std::ranges::fill(
                  form.gathered ? result.unset : result.unset.subspan(channel * size, size), 0xff);
          }
        });
    if (!givesHalves)
      std::memcpy(result.bytes.data(), channels.data(), sizeof channels);
    for (size_t channel = 0; givesHalves && channel < channels.size(); ++channel) {
      const uint16_t half = nearest(Element::F16, std::bit_cast<float>(channels[channel]));
      std::memcpy(&result.bytes[channel * sizeof half], &half, sizeof half);
    }
  }

  Usage usage() const override { return {.read = true}; }

  TextureRequest requestOf(const Operands &operands) const {
    const auto word = [&](Operand operand, unsigned lane) {
      uint32_t bits = 0;
      std::memcpy(&bits, &operands[operand].bytes[lane * sizeof bits], sizeof bits);
      return bits;
    };
    const auto number = [&](Operand operand, unsigned lane, bool isWhole) -> double {
      const uint32_t bits = word(operand, lane);
      return isWhole ? static_cast<double>(static_cast<int32_t>(bits)) : std::bit_cast<float>(bits);
    };
    TextureRequest request = form;
    const TextureGeometry &geometry = form.geometry;
    if (geometry.isLayered)
      request.layer = word(Coordinates, 0);
    if (mipmap == Mipmap::Level)
      request.level = number(Level, 0, form.isWhole);
    if (mipmap == Mipmap::Gradients)
      request.gradients.emplace();
    for (unsigned axis = 0; axis < geometry.dimensions; ++axis) {
      request.at[axis] = number(Coordinates, axis + geometry.isLayered, form.isWhole);
      request.offset[axis] = static_cast<int32_t>(word(Offsets, axis));
      if (request.gradients) {
        (*request.gradients)[0][axis] = number(Level, axis, false);
        (*request.gradients)[1][axis] = number(AlongY, axis, false);
      }
    }
    return request;
  }
};

void liftFetch(Lifter &lifter, Instruction &instruction) {
  const auto fetch = std::make_shared<Fetch>();
  if (instruction.name == "tld4")
    fetch->form.gathered =
        std::string_view("rgba").find(instruction.takeOneOf({"r", "g", "b", "a"}));
  const std::string_view mipmap = instruction.acceptOneOf({"base", "level", "grad"});
  const TextureGeometry geometry = fetch->form.geometry = takeGeometry(instruction);
  const unsigned lanes = instruction.takeLanes();
  const PtxType type = instruction.takeType();
  const PtxType coordinate = instruction.takeType();
  fetch->givesHalves = type.lane() == f16;
  fetch->form.isWhole = coordinate == s32;
  if (lanes * type.lanes != 4 || (type.laneBits != 32 && !fetch->givesHalves) ||
      (coordinate != s32 && coordinate != f32))
    fail("{} has no such types", instruction.mnemonic);

  const PtxOperand &address = instruction.operand(1);
  std::vector<llvm::Value *> operands{
      readHandle(lifter, address),
      readCoordinates(lifter, instruction, address, geometry, coordinate),
      llvm::Constant::getNullValue(registersType(lifter, geometry.dimensions))};
  size_t next = 2;
  if (mipmap == "level") {
    fetch->mipmap = Fetch::Mipmap::Level;
    operands.push_back(readRegisters(lifter, instruction.operand(next++), 1, coordinate));
  } else if (mipmap == "grad") {
    if (geometry.isCube)
      instruction.refuse("gradients on cube maps");
    fetch->mipmap = Fetch::Mipmap::Gradients;
    for (const size_t end = next + 2; next < end; ++next)
      operands.push_back(readLeading(lifter, instruction.operand(next), geometry.dimensions, f32));
  }
  if (next < instruction.operands.size() && instruction.operand(next).kind == PtxOperand::Vector)
    operands[Fetch::Offsets] =
        readLeading(lifter, instruction.operand(next++), geometry.dimensions, s32);
  if (next < instruction.operands.size())
    instruction.refuse("depth textures");

  const PtxOperand &target = instruction.operand(0);
  const bool isPair = target.kind == PtxOperand::Pair;
  writeRegisters(lifter, isPair ? target.parts.front() : target,
                 callService(lifter, instruction, {.operation = Operation::Call, .service = fetch},
                             registersType(lifter, lanes, type.bits()), operands));
  // Every texel is resident.
  if (isPair)
    lifter.write(target.parts.back(), lifter.builder.getTrue());
}

} // namespace

std::span<const Opcode> textureOpcodes() {
  static constexpr Opcode rows[] = {{"tex tld4", liftFetch},
                                    {"txq suq", liftQuery},
                                    {"istypep", liftHandleTest},
                                    {"suld sust sured", liftSurfaceAccess}};
  return rows;
}

} // namespace kloupe::engine::ptx
