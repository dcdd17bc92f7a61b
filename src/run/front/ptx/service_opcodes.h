// The rows of the instructions in matrix/, async/ and texture/, whose work is done by services.
#pragma once

#include "front/ptx/lifter.h"

namespace kloupe::engine::ptx {

std::span<const Opcode> matrixOpcodes();
std::span<const Opcode> asyncOpcodes();
std::span<const Opcode> textureOpcodes();

} // namespace kloupe::engine::ptx
