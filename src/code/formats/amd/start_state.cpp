#include "formats/amd/start_state.h"

#include "formats/amd/cal.h"

#include <utility>

namespace kloupe::formats::amd {
namespace {

using enum StartValue;

StartValue userDataOf(uint32_t kind) {
  switch (kind) {
  case 2:
    return ConstantBuffer;
  case 4:
    return Uav;
  case 20:
    return ConstantBufferTable;
  case 23:
    return UavTable;
  case 24:
    return InternalTable;
  default:
    return Other;
  }
}

void addCatalystUserData(const Bytes &pairs, StartState &state) {
  constexpr uint32_t mostElements = 16;
  std::map<uint32_t, uint32_t> values;
  for (uint64_t at = 0; pairs.holds(at, 8); at += 8)
    values[pairs.u32(at, "a key")] = pairs.u32(at + 4, "a value");
  for (uint32_t index = 0; index < std::min(values[cal::userDataCount], mostElements); ++index) {
    uint32_t key = cal::firstUserData + 4 * index;
    if (values[key + 2] < mostElements && values[key + 3] <= mostElements)
      state.sgprs.push_back(
          {userDataOf(values[key]), values[key + 2], values[key + 3], values[key + 1]});
  }
}

void addHsaUserData(const FunctionLayout &layout, uint64_t enabled, StartState &state) {
  static constexpr StartRegisters inOrder[] = {
      {ScratchDescriptor, 0, 4}, {DispatchPacket, 0, 2}, {Queue, 0, 2},       {Arguments, 0, 2},
      {DispatchId, 0, 2},        {FlatScratch, 0, 2},    {ScratchSize, 0, 1}, {GroupCount, 0, 1, 0},
      {GroupCount, 0, 1, 1},     {GroupCount, 0, 1, 2}};
  uint32_t next = 0;
  for (unsigned bit = 0; bit < std::size(inOrder); ++bit)
    if (enabled >> bit & 1) {
      state.sgprs.push_back(inOrder[bit]);
      state.sgprs.back().first = std::exchange(next, next + inOrder[bit].count);
    }
  state.hasDynamicStack = enabled >> (layout.descriptor.empty() ? 20 : 11) & 1;
  if (!layout.descriptor.holds(58, 2))
    return;
  uint32_t preload = layout.descriptor.u16(58, "the preloaded arguments");
  for (uint32_t index = 0; index < (preload & 0x7f) && next < 32; ++index)
    state.sgprs.push_back({PreloadedArgument, next++, 1, (preload >> 7) + index});
  // Older firmware starts at a prologue that loads them.
  state.entryOffset = (preload & 0x7f) != 0 ? 256 : 0;
}

} // namespace

std::optional<StartState> startStateOf(const model::Module &module, const model::Function &kernel) {
  const Layout *container = Layout::of(module);
  const Gpu *gpu = findGpu(module.arch);
  if (!container || !gpu || !container->functions.contains(kernel.code.origin()))
    return std::nullopt;
  const FunctionLayout &layout = container->at(kernel);
  std::optional<uint64_t> rsrc2 = layout.value(Setting::Rsrc2);
  if (!rsrc2)
    return std::nullopt;

  StartState state;
  if (!layout.programInfo.empty())
    addCatalystUserData(layout.programInfo, state);
  else if (std::optional<uint64_t> enabled = layout.value(Setting::CodeProperties))
    addHsaUserData(layout, *enabled, state);
  else
    state.sgprs.push_back({Arguments, 0, 2});

  bool isCdna3 = gpu->unifiedRegisters() && gpu->name != "gfx90a";
  uint32_t next = gpu->userSgprs(*rsrc2);
  for (uint32_t dimension = 0; dimension < 3; ++dimension)
    if (*rsrc2 >> (7 + dimension) & 1)
      state.sgprs.push_back({GroupId, next++, 1, dimension});
  if (*rsrc2 >> 10 & 1)
    state.sgprs.push_back({GroupInfo, next++});
  if ((*rsrc2 & 1) != 0 && !isCdna3 && gpu->generation < 11)
    state.sgprs.push_back({ScratchOffset, next});
  state.localIds = std::min<unsigned>((*rsrc2 >> 11 & 3) + 1, 3);
  state.packsLocalIds = gpu->unifiedRegisters() || gpu->generation >= 11;
  state.groupIdsInTtmps = gpu->generation >= 12 || isCdna3;

  bool clampsNan = gpu->generation >= 12 || (layout.value(Setting::Rsrc1).value_or(~0U) >> 21 & 1);
  state.mode = (layout.value(Setting::FloatMode).value_or(0xc0) & 0xff) | clampsNan << 8 |
               (layout.value(Setting::IeeeMode).value_or(1) & 1) << 9;
  return state;
}

} // namespace kloupe::formats::amd
