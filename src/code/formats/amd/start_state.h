// What the registers of a wave hold when a kernel starts, for every container.
#pragma once

#include "model/module.h"

namespace kloupe::formats::amd {

enum class StartValue : uint8_t {
  ScratchDescriptor,
  DispatchPacket, ///< This and the next two are addresses.
  Queue,
  Arguments,
  DispatchId,
  FlatScratch,
  ScratchSize,
  GroupCount,        ///< In the dimension `slot`.
  PreloadedArgument, ///< The dword `slot` of the arguments.
  GroupId,           ///< In the dimension `slot`.
  GroupInfo,
  ScratchOffset,
  // Catalyst 1.2: descriptors of the buffer `slot`, and addresses of tables of them.
  ConstantBuffer,
  Uav,
  ConstantBufferTable,
  UavTable,
  InternalTable,
  Other, ///< Images, samplers and further user data.
};

struct StartRegisters {
  StartValue value = StartValue::Other;
  uint32_t first = 0;
  uint32_t count = 1;
  uint32_t slot = 0;
};

struct StartState {
  std::vector<StartRegisters> sgprs;
  unsigned localIds = 1;        ///< They are in v0 and up,
  bool packsLocalIds = false;   ///< or all in v0, ten bits each.
  bool groupIdsInTtmps = false; ///< x in ttmp9, y and z in the halves of ttmp7.
  bool hasDynamicStack = false; ///< The kernel's scratch size is only a lower bound.
  uint32_t entryOffset = 0;     ///< From the function's address.
  uint32_t mode = 0;            ///< The MODE register.
};

/// Nothing if the container does not describe the function as a kernel, or names no GPU.
std::optional<StartState> startStateOf(const model::Module &module, const model::Function &kernel);

} // namespace kloupe::formats::amd
