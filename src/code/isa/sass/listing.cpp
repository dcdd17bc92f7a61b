//         .section  .text.scale,"ax",@progbits
//     .L_x_1:
//         /*0400*/  @P0 BRX R4 -0x410  (*"BRANCH_TARGETS .L_x_2,.L_x_3"*);
#include "isa/sass/listing.h"

#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace kloupe::isa::sass {
namespace {

std::string_view takeWord(std::string_view &text) {
  std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  return word;
}

std::optional<ListedInstruction> parseInstruction(std::string_view line) {
  ListedInstruction instruction;
  size_t close = line.find("*/", 2);
  if (close == std::string_view::npos ||
      std::from_chars(line.data() + 2, line.data() + close, instruction.address, 16).ptr !=
          line.data() + close)
    return std::nullopt;
  line = trim(line.substr(close + 2, line.rfind(';') - (close + 2)));
  if (size_t remark = line.find("(*\""); remark != std::string_view::npos) {
    instruction.remark = line.substr(remark + 3, line.rfind("\"*)") - (remark + 3));
    line = trim(line.substr(0, remark));
  }
  if (line.starts_with('@'))
    instruction.guard = takeWord(line);
  instruction.mnemonic = takeWord(line);
  instruction.operands = line;
  return instruction;
}

} // namespace

std::unordered_map<std::string_view, ListedSection> parseListing(std::string_view text) {
  std::unordered_map<std::string_view, ListedSection> sections;
  ListedSection *section = &sections[""];
  std::vector<std::string_view> waitingLabels;
  for (std::string_view line : splitLines(text)) {
    // The table of live registers has a rule beside each label.
    size_t tableAt = std::min({line.find("// |"), line.find("// +"), line.size()});
    std::string_view table = trim(line.substr(std::min(tableAt + 4, line.size())));
    line = trim(line.substr(0, tableAt));
    if (line.starts_with("/*")) {
      std::optional<ListedInstruction> instruction = parseInstruction(line);
      if (!instruction || (!section->instructions.empty() &&
                           instruction->address <= section->instructions.back().address))
        continue;
      std::from_chars(table.data(), table.data() + table.size(), instruction->liveRegisters);
      for (std::string_view label : waitingLabels)
        section->labels[label] = instruction->address;
      waitingLabels.clear();
      section->instructions.push_back(*instruction);
    } else if (line.ends_with(':')) {
      waitingLabels.push_back(line.substr(0, line.size() - 1));
    } else if (takeWord(line) == ".section") {
      section = &sections[line.substr(0, line.find(','))];
      waitingLabels.clear();
    }
  }
  return sections;
}

} // namespace kloupe::isa::sass
