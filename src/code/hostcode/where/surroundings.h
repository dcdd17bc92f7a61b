// The instructions around an address.
#pragma once

#include "hostcode/where/answer.h"
#include "model/instruction.h"

#include <optional>
#include <span>

namespace kloupe::hostcode {

/// The index of the instruction that holds `address`, if any does.
std::optional<size_t> instructionAt(std::span<const model::Instruction> code, uint64_t address);

/// Sets answer.code to the instruction at `index` and a few on either side.
void addNeighbours(Answer &answer, std::span<const model::Instruction> code, size_t index);

} // namespace kloupe::hostcode
