// Instructions are lined up by their text with every address blanked out. Two branches that were
// lined up are still different if their targets were not, and likewise two uses of other symbols.
#include "analysis/difference.h"

#include "model/amd_operands.h"
#include "support/sequence_match.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::analysis {
namespace {

using model::Instruction;

/// Whether this adds a literal to what an s_getpc_b64 shortly before it gave.
bool addsToProgramCounter(Code code, uint32_t index) {
  constexpr uint32_t reach = 8;
  const model::AmdOperands *sum = code[index].amd.get();
  if (!sum || code[index].size < 8 ||
      !(sum->name.starts_with("s_add") || sum->name.starts_with("s_sub")))
    return false;
  for (uint32_t before = index - std::min(index, reach); before < index; ++before) {
    const model::AmdOperands *source = code[before].amd.get();
    if (source && (source->name == "s_getpc_b64" || source->name == "s_get_pc_i64") &&
        source->result.overlaps(sum->result))
      return true;
  }
  return false;
}

std::string registersOf(const model::AmdOperands &operands) {
  std::string key;
  for (const model::AmdOperand &operand :
       {operands.result, operands.sources[0], operands.sources[1]})
    if (operand.isScalar())
      key += fmt::format("{}:{}:{},", static_cast<int>(operand.file), operand.first, operand.count);
  return key;
}

/// The operands with any address blanked out, or nothing if they hold none.
std::optional<std::string> withoutAddress(Code code, uint32_t index) {
  const Instruction &instruction = code[index];
  std::string operands = instruction.operands;
  if (instruction.targetAt >= 0)
    return operands.substr(0, instruction.targetAt) + join(instruction.callees, ",");
  if (!instruction.targets.empty()) {
    for (uint64_t target : instruction.targets)
      if (auto found = instructionAt(code, target); found && !code[*found].label.empty())
        if (size_t at = operands.rfind(code[*found].label); at != std::string::npos)
          operands.erase(at, code[*found].label.size());
    return operands;
  }
  if (instruction.size != 0 && !instruction.callees.empty())
    return join(instruction.callees, ",");
  if (addsToProgramCounter(code, index))
    return registersOf(*instruction.amd);
  if (instruction.distanceSize != 0)
    return operands.erase(instruction.distanceAt, instruction.distanceSize);
  return std::nullopt;
}

/// The symbol that the instruction refers to. An offset from a section is only an address.
std::string symbolOf(const Version &version, uint32_t index) {
  const Instruction &instruction = version.code[index];
  auto found = std::ranges::lower_bound(version.relocations, instruction.address, {},
                                        &model::Relocation::address);
  if (found == version.relocations.end() ||
      found->address >= instruction.address + instruction.size)
    return {};
  if (found->addend == 0 || found->symbol.starts_with('.'))
    return found->symbol;
  return fmt::format("{}{:+}", found->symbol, found->addend);
}

struct Side {
  explicit Side(const Version &source) : version(source), ranks(source.code.size() + 1) {
    for (uint32_t index = 0; index < version.code.size(); ++index) {
      const Instruction &instruction = version.code[index];
      std::optional<std::string> operands = withoutAddress(version.code, index);
      holdsAddress.push_back(operands.has_value());
      keys.push_back(std::hash<std::string>()(instruction.guard + ' ' + instruction.mnemonic + ' ' +
                                              operands.value_or(instruction.operands)));
    }
  }

  void rank(const std::vector<Match> &matches, size_t Match::*position) {
    for (const Match &match : matches)
      ranks[match.*position + 1] = 1;
    for (size_t index = 1; index < ranks.size(); ++index)
      ranks[index] += ranks[index - 1];
  }

  /// Targets outside the function all have the same rank.
  std::vector<uint32_t> targetRanks(uint32_t index) const {
    std::vector<uint32_t> list;
    for (uint64_t target : version.code[index].targets) {
      std::optional<uint32_t> found = instructionAt(version.code, target);
      list.push_back(found ? ranks[*found] : UINT32_MAX);
    }
    return list;
  }

  std::string_view bytes(uint32_t index) const {
    const Instruction &instruction = version.code[index];
    std::string_view code = version.function.code.text();
    return code.substr(std::min(instruction.address - version.function.address, code.size()),
                       instruction.size);
  }

  const Version &version;
  std::vector<uint64_t> keys;
  std::vector<bool> holdsAddress;
  /// For each instruction, how many before it were lined up with one of the other side.
  std::vector<uint32_t> ranks;
};

bool refersAlike(const Side &left, const Side &right, Match match) {
  std::string leftSymbol = symbolOf(left.version, match.left);
  std::string rightSymbol = symbolOf(right.version, match.right);
  // A listing knows no symbols.
  return left.targetRanks(match.left) == right.targetRanks(match.right) &&
         (leftSymbol == rightSymbol || leftSymbol.empty() || rightSymbol.empty());
}

} // namespace

CodeDifference::CodeDifference(const Version &first, const Version &second, bool compareEncodings) {
  Side left(first), right(second);
  std::vector<Match> matches = matchSequences(left.keys, right.keys);
  left.rank(matches, &Match::left);
  right.rank(matches, &Match::right);
  std::erase_if(matches, [&](Match match) { return !refersAlike(left, right, match); });
  removed = first.code.size() - matches.size();
  added = second.code.size() - matches.size();

  uint32_t leftDone = 0, rightDone = 0;
  auto catchUp = [&](Match to) {
    while (leftDone < to.left)
      edits.push_back({Edit::Kind::Removed, leftDone++});
    while (rightDone < to.right)
      edits.push_back({Edit::Kind::Added, rightDone++});
  };
  for (Match match : matches) {
    catchUp(match);
    reencoded += compareEncodings && !left.holdsAddress[leftDone] &&
                 left.bytes(leftDone) != right.bytes(rightDone);
    edits.push_back({Edit::Kind::Same, rightDone++});
    ++leftDone;
  }
  catchUp({first.code.size(), second.code.size()});
}

std::string describeInstruction(const Version &version, uint32_t index) {
  const Instruction &instruction = version.code[index];
  std::string operands = instruction.operands;
  if (instruction.targetAt >= 0 && instructionAt(version.code, instruction.targets[0]))
    operands = fmt::format("{}@{:#x}", operands.substr(0, instruction.targetAt),
                           instruction.targets[0] - version.function.address);
  std::string symbol = symbolOf(version, index);
  std::vector<std::string> words{instruction.guard, instruction.mnemonic, operands,
                                 symbol.empty() ? "" : "<" + symbol + ">"};
  std::erase(words, "");
  return join(words, " ");
}

} // namespace kloupe::analysis
