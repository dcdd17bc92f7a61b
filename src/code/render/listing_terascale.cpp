#include "render/listing_terascale.h"

#include "isa/terascale/decoder.h"
#include "isa/terascale/fetch.h"

#include <algorithm>

namespace kloupe::render {

void writeTeraScaleCode(LineWriter &lines, const model::Module &module,
                        const model::Function &function, const Diagnostics &diagnostics) {
  using Kind = isa::terascale::Line::Kind;
  constexpr size_t deepestIndent = 16;
  for (const auto &line : isa::terascale::decodeLines(module, function, diagnostics)) {
    auto write = [&](const std::string &text) {
      lines.line(std::string(4 * std::min<size_t>(line.depth, deepestIndent), ' ') +
                 text.substr(0, text.find_last_not_of(' ') + 1));
    };
    const std::string &mnemonic = line.instruction.mnemonic;
    std::string_view operands = line.instruction.operands;
    std::string number = line.number ? std::to_string(*line.number) : "";
    if (line.kind == Kind::Alu) {
      write(fmt::format("{:>7}  {}: {:11} {}", number, line.slot, mnemonic, operands));
    } else if (line.kind == Kind::Fetch) {
      size_t cut = std::min(operands.find(isa::terascale::secondLineStart), operands.size());
      write(fmt::format("{:>7}  {} {}", number, mnemonic, operands.substr(0, cut)));
      if (cut < operands.size())
        write(fmt::format("{:9}{}", "", operands.substr(cut)));
    } else {
      write(fmt::format("{:0>2} {}{} {}", number, mnemonic,
                        line.kind == Kind::ControlWithColon ? ":" : "", operands));
    }
    if (line.endsProgram)
      lines.line("END_OF_PROGRAM");
  }
}

} // namespace kloupe::render
