#include "hostcode/where/surroundings.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::hostcode {

std::optional<size_t> instructionAt(std::span<const model::Instruction> code, uint64_t address) {
  auto after = std::ranges::upper_bound(code, address, {}, &model::Instruction::address);
  if (after == code.begin() ||
      address - std::prev(after)->address >= std::max(std::prev(after)->size, 1U))
    return std::nullopt;
  return after - code.begin() - 1;
}

void addNeighbours(Answer &answer, std::span<const model::Instruction> code, size_t index) {
  constexpr size_t before = 5, after = 3;
  for (size_t i = index - std::min(index, before); i <= index + after && i < code.size(); ++i) {
    const model::Instruction &instruction = code[i];
    std::string text = instruction.guard.empty() ? "" : instruction.guard + " ";
    text += instruction.mnemonic;
    if (!instruction.operands.empty())
      text += " " + instruction.operands;
    if (!instruction.comment.empty())
      text = fmt::format("{:36} # {}", text, instruction.comment);
    answer.code.push_back(
        {instruction.textLine ? instruction.textLine : instruction.address, text, i == index});
  }
}

} // namespace kloupe::hostcode
