// suld, sust and sured.
#include "front/ptx/async/reduction.h"
#include "front/ptx/matrix/elements.h"
#include "front/ptx/texture/handles.h"
#include "support/text.h"

#include <cmath>

namespace kloupe::engine::ptx {
namespace {

using launch::TexelFormat;

/// What sust.p makes of a value. Integers saturate, and halves are rounded towards zero.
uint64_t encodeChannel(const TextureDescriptor &surface, uint32_t bits) {
  if (surface.format == TexelFormat::Half) {
    const float value = std::bit_cast<float>(bits);
    const uint64_t half = nearest(Element::F16, value);
    return half - (std::fabs(valueOf(Element::F16, half)) > std::fabs(value) ? 1 : 0);
  }
  const int64_t range = int64_t{1} << channelBytes(surface) * 8;
  return isSigned(surface)
             ? std::clamp<int64_t>(static_cast<int32_t>(bits), -range / 2, range / 2 - 1)
             : std::min<int64_t>(bits, range - 1);
}

struct SurfaceAccess final : Service {
  enum Operand : uint8_t { Handle, Coordinates, Value };
  enum class Outside : uint8_t { Trap, Clamp, Zero };

  TextureGeometry geometry;
  Outside outside = Outside::Trap;
  bool writes = false;
  bool isFormatted = false; ///< x counts samples rather than bytes.
  uint32_t size = 0;        ///< Of the value in registers.
  std::optional<Reduction> reduction;
  uint32_t reductionSite = 0;

  void run(Group &group, uint32_t site, Items items) const override {
    const Operands operands = group.operands(site, items.front());
    if (!writes)
      std::ranges::fill(operands.outcome().bytes, 0);
    const TextureDescriptor *surface = findDescriptor(group, site, operands.bits(Handle), true);
    if (!surface)
      return;
    const bool encodes = isFormatted && !reduction;
    const std::optional<uint64_t> offset =
        locate(group, site, operands, *surface, encodes ? texelBytes(*surface) : size);
    if (!offset)
      return;
    const Location start = group.locate(surface->levels[0].address);
    const Location at{start.object, start.offset + *offset};
    if (!writes) {
      group.load(site, at, operands.outcome());
    } else if (reduction) {
      Reduction typed = *reduction;
      typed.type.kind = isFormatted && isSigned(*surface) ? PtxType::Signed : typed.type.kind;
      reduce(group, reductionSite, at, typed, operands[Value]);
    } else if (encodes) {
      Staged texel(texelBytes(*surface));
      const size_t width = channelBytes(*surface);
      for (unsigned channel = 0; channel < std::min<size_t>(surface->channels, size / 4);
           ++channel) {
        const uint64_t bits = encodeChannel(*surface, operands.bits(Value, channel));
        std::memcpy(&texel.bytes[channel * width], &bits, width);
      }
      group.store(site, at, texel.whole());
    } else {
      group.store(site, at, operands[Value]);
    }
  }

  Usage usage() const override {
    return {.read = !writes || reduction,
            .written = writes,
            .atomic = reduction.has_value(),
            .granule = isFormatted ? 1 : size};
  }

  /// From the first texel. Nothing if the access is left out.
  std::optional<uint64_t> locate(Group &group, uint32_t site, const Operands &operands,
                                 const TextureDescriptor &surface, int64_t bytes) const {
    const launch::TextureLevel &level = surface.levels[0];
    std::array<int64_t, 3> at{};
    for (unsigned axis = 0; axis < geometry.dimensions; ++axis)
      at[axis] = static_cast<int32_t>(operands.bits(Coordinates, axis + geometry.isLayered));
    at[0] *= isFormatted ? bytes : 1;
    if (geometry.isLayered)
      at[2] = static_cast<int64_t>(operands.bits(Coordinates, 0));
    const int64_t rowBytes = int64_t{level.width} * texelBytes(surface);
    const int64_t slices = int64_t{level.depth} * std::max(surface.layers, 1U);
    const std::array<int64_t, 3> last{(rowBytes / bytes - 1) * bytes, level.height - 1, slices - 1};
    const auto complain = [&](FindingKind kind, std::string_view problem) {
      group.report(kind, site, [&](Finding &finding) {
        finding.message = fmt::format("`{}` {} {} bytes at byte {} of row {} of slice {}, {}",
                                      group.info.sites[site].builtin, writes ? "writes" : "reads",
                                      bytes, at[0], at[1], at[2], problem);
      });
      return std::nullopt;
    };
    if (at[0] % bytes != 0)
      return complain(FindingKind::Misaligned, "and x counts bytes, not texels");
    std::array<int64_t, 3> inside = at;
    for (size_t axis = 0; axis < at.size(); ++axis)
      inside[axis] = std::max<int64_t>(std::min(at[axis], last[axis]), 0);
    if ((inside != at || last[0] < 0) && outside == Outside::Trap)
      return complain(writes ? FindingKind::OutOfBoundsWrite : FindingKind::OutOfBoundsRead,
                      fmt::format("and the surface has {} of {} of {} bytes",
                                  counted(slices, "slice"), counted(level.height, "row"),
                                  rowBytes));
    if (inside != at && outside == Outside::Zero)
      return std::nullopt;
    return (inside[2] * static_cast<uint64_t>(level.height) + inside[1]) * level.rowPitch +
           inside[0];
  }
};

} // namespace

void liftSurfaceAccess(Lifter &lifter, Instruction &instruction) {
  const auto access = std::make_shared<SurfaceAccess>();
  access->writes = instruction.name != "suld";
  access->isFormatted = instruction.takeOneOf({"b", "p"}) == "p";
  access->geometry = takeGeometry(instruction);
  if ((access->isFormatted && !access->writes) || access->geometry.isCube)
    instruction.refuse();
  const std::string_view outside = instruction.acceptOneOf({"trap", "clamp", "zero"});
  if (outside == "clamp" || outside == "zero")
    access->outside =
        outside == "zero" ? SurfaceAccess::Outside::Zero : SurfaceAccess::Outside::Clamp;
  instruction.takeCacheHints();
  instruction.expectOperands(2);
  const unsigned lanes = instruction.takeLanes();
  if (instruction.name == "sured") {
    access->reduction = takeReduction(instruction);
    access->reductionSite = addAccess(lifter, instruction, {.operation = Operation::AtomicWrite});
  }
  const PtxType type = access->reduction ? access->reduction->type : instruction.takeType();
  access->size = lanes * type.bytes();
  if (type.bits() < 8 || type.bits() > 64 || (access->isFormatted && type.bits() < 32))
    fail("{} has no such type", instruction.mnemonic);

  const PtxOperand &address = instruction.operand(access->writes ? 0 : 1);
  std::vector<llvm::Value *> operands{
      readHandle(lifter, address),
      readCoordinates(lifter, instruction, address, access->geometry, s32)};
  const Site site{.operation = Operation::Call, .service = access};
  if (access->writes) {
    operands.push_back(readRegisters(lifter, instruction.operand(1), lanes, type));
    callService(lifter, instruction, site, nullptr, operands);
  } else {
    writeRegisters(lifter, instruction.operand(0),
                   callService(lifter, instruction, site, registersType(lifter, lanes, type.bits()),
                               operands));
  }
}

} // namespace kloupe::engine::ptx
