#include "front/ptx/instruction.h"

#include "kernel/signature.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace kloupe::engine::ptx {

Instruction::Instruction(const PtxStatement &source)
    : statement(source), operands(formats::nvidia::parseOperands(source)) {
  for (formats::nvidia::PtxLexer lexer(source.opcode); !lexer.atEnd();)
    mnemonic += lexer.take().text;
  modifiers = split(mnemonic, '.');
  name = modifiers.front();
  modifiers.erase(modifiers.begin());
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Instruction::accept(std::string_view modifier) { return !acceptOneOf({modifier}).empty(); }

std::string_view Instruction::acceptOneOf(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers, choices);
  if (found == modifiers.end())
    return {};
  const std::string_view taken = *found;
  modifiers.erase(found);
  return taken;
}

std::string_view Instruction::takeOneOf(std::initializer_list<std::string_view> choices) {
  const std::string_view taken = acceptOneOf(choices);
  if (taken.empty())
    fail("{} needs one of .{}", mnemonic, fmt::join(choices, ", ."));
  return taken;
}

PtxType Instruction::takeType() {
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    if (const std::optional<PtxType> type = formats::nvidia::findPtxType(*modifier)) {
      modifiers.erase(modifier);
      return *type;
    }
  }
  if (!modifiers.empty())
    refuse();
  fail("{} needs a type", mnemonic);
}

PtxType Instruction::takeInteger(unsigned fewestBits, unsigned mostBits) {
  const PtxType type = takeType();
  if (!type.isInteger() || type.lanes != 1 || type.bits() < fewestBits || type.bits() > mostBits)
    rejectType();
  return type;
}

unsigned Instruction::takeLanes() {
  const std::string_view vector = acceptOneOf({"v2", "v4", "v8"});
  return vector.empty() ? 1 : vector[1] - '0';
}

std::optional<PtxSpace> Instruction::takeSpace() {
  const std::string_view space =
      acceptOneOf({"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param",
                   "param::entry", "param::func"});
  if (space.empty())
    return std::nullopt;
  if (space.starts_with("shared"))
    return PtxSpace::Shared;
  if (space.starts_with("param"))
    return PtxSpace::Parameter;
  return space == "global"  ? PtxSpace::Global
         : space == "local" ? PtxSpace::Local
                            : PtxSpace::Constant;
}

void Instruction::takeCacheHints() {
  if (accept("L2::cache_hint") && !operands.empty())
    operands.pop_back();
  while (!acceptOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
                       "L1::evict_last", "L1::no_allocate", "L2::evict_normal", "L2::evict_first",
                       "L2::evict_last", "L2::64B", "L2::128B", "L2::256B", "ca", "cg", "cs", "lu",
                       "cv", "wb", "wt", "nc"})
              .empty()) {
  }
}

const PtxOperand &Instruction::operand(size_t index) const {
  if (index >= operands.size())
    fail("{} needs more than {}", mnemonic, counted(operands.size(), "operand"));
  used = std::max(used, index + 1);
  return operands[index];
}

void Instruction::expectOperands(size_t count, size_t most) const {
  if (operands.size() < count || operands.size() > std::max(count, most))
    fail("{} takes {}{}, not {}", mnemonic, most > count ? fmt::format("{} to ", count) : "",
         counted(std::max(count, most), "operand"), operands.size());
  used = operands.size();
}

uint64_t Instruction::literal(size_t index) const {
  const PtxOperand &wanted = operand(index);
  if (wanted.kind != PtxOperand::Constant || wanted.constant.isFloat())
    fail("operand {} of {} must be an integer literal", index + 1, mnemonic);
  return wanted.constant.bits;
}

void Instruction::finish() const {
  if (!modifiers.empty())
    refuse(fmt::format("the .{} of {}", modifiers.front(), mnemonic));
  // Whoever did not ask for any by number has looked at them in some other way.
  if (used != 0)
    expectOperands(used);
}

void Instruction::rejectType() const { fail("{} cannot have this type", mnemonic); }

void Instruction::refuse(std::string_view what) const {
  throw Unsupported(fmt::format("the engine does not support {}", what.empty() ? mnemonic : what));
}

} // namespace kloupe::engine::ptx
