// What the texture and surface instructions share: their handles and coordinates.
#pragma once

#include "device/group.h"
#include "front/ptx/service_call.h"
#include "front/ptx/texture/sampling.h"

namespace kloupe::engine::ptx {

/// Null if the handle is none of a texture, or of a surface, which is then reported.
const TextureDescriptor *findDescriptor(Group &group, uint32_t site, uint64_t handle,
                                        bool isSurface);

TextureGeometry takeGeometry(Instruction &instruction);
/// The `a` of `[a, {x, y}]`, which is a register or the name of a reference.
llvm::Value *readHandle(Lifter &lifter, const PtxOperand &address);
/// The first `count` members of a vector, which may be padded to four.
llvm::Value *readLeading(Lifter &lifter, const PtxOperand &vector, unsigned count, PtxType type);
/// The `{x, y}`, after the layer if there is one.
llvm::Value *readCoordinates(Lifter &lifter, const Instruction &instruction,
                             const PtxOperand &address, TextureGeometry geometry, PtxType type);

/// txq and suq
void liftQuery(Lifter &lifter, Instruction &instruction);
/// istypep
void liftHandleTest(Lifter &lifter, Instruction &instruction);
/// suld, sust and sured
void liftSurfaceAccess(Lifter &lifter, Instruction &instruction);

} // namespace kloupe::engine::ptx
