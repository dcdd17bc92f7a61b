// Assembles the DWARF that `nvcc -G` and `clang -g` write as lists of numbers and labels.
#include "formats/nvidia/ptx_lexer.h"
#include "front/ptx/debuggee.h"

#include <algorithm>

namespace kloupe::engine::ptx {
namespace {

using formats::nvidia::PtxLexer;
using formats::nvidia::Token;

class SectionAssembler {
public:
  explicit SectionAssembler(CodeModule &target) : module(target) {
    uint64_t first = 1;
    for (const CodeFunction &function : module.functions) {
      for (const auto &[label, index] : function.labels)
        labels[label] = first + index;
      first += function.code.size();
    }
  }

  void assemble(std::string_view text) {
    module.sections.clear();
    for (PtxLexer lexer(text); !lexer.atEnd();) {
      if (lexer.take().text != ".section")
        continue;
      const std::string_view name = lexer.take().text;
      if (name.starts_with(".debug_") && lexer.accept('{'))
        assembleSection(lexer, module.sections[std::string(name.substr(1))]);
    }
  }

private:
  void assembleSection(PtxLexer &lexer, std::string &bytes) {
    while (!lexer.atEnd() && !lexer.accept('}')) {
      const std::string_view word = lexer.take().text;
      const unsigned size = word == ".b8"    ? 1
                            : word == ".b16" ? 2
                            : word == ".b32" ? 4
                            : word == ".b64" ? 8
                                             : 0;
      if (size == 0 && lexer.accept(':'))
        labels[word] = bytes.size();
      for (bool hasMore = size != 0; hasMore; hasMore = lexer.accept(',')) {
        const uint64_t value = sum(lexer);
        bytes.append(reinterpret_cast<const char *>(&value), size);
      }
    }
  }

  uint64_t sum(PtxLexer &lexer) {
    uint64_t value = lexer.peek().is('-') ? 0 : term(lexer);
    while (lexer.peek().is('+') || lexer.peek().is('-'))
      value += lexer.take().is('+') ? term(lexer) : 0 - term(lexer);
    return value;
  }

  uint64_t term(PtxLexer &lexer) {
    if (const std::optional<uint64_t> number = lexer.acceptInteger())
      return *number;
    const Token token = lexer.take();
    if (token.kind != Token::Name)
      return 0; // The start of a section.
    if (const auto label = labels.find(token.text); label != labels.end())
      return label->second;
    const auto [known, isNew] = names.try_emplace(token.text, module.names.size());
    if (isNew)
      module.names.emplace_back(token.text);
    return CodeModule::firstName + known->second;
  }

  CodeModule &module;
  std::map<std::string_view, uint64_t> labels;
  std::map<std::string_view, uint64_t> names;
};

} // namespace

void readDebugSections(const Unit &unit, CodeModule &module) {
  const std::string_view text = unit.detail->text.text();
  if (text.find(".debug_info") == std::string_view::npos)
    return;
  // The first pass finds the labels inside sections, which may come after their uses.
  SectionAssembler assembler(module);
  assembler.assemble(text);
  assembler.assemble(text);
}

} // namespace kloupe::engine::ptx
