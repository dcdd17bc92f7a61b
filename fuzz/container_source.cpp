// The directives that describe containers and kernels, and the files that are made from them.
// LLVM's parser is left out: a line is a name and then operands between spaces, and `.code HEX`
// stands for instructions. The first line is the GPU.
#include "assemble/assembler.h"
#include "assemble/container/container.h"
#include "formats/amd/gpus.h"
#include "formats/reading.h"
#include "support/text.h"
#include "target.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::fuzz {
namespace {

using namespace assemble;

/// A ~ stands for a space.
Argument readArgument(llvm::StringRef word) {
  Argument argument;
  if (word.consume_front("\"") || word.getAsInteger(0, argument.number))
    argument = {.kind = Argument::Kind::Text, .text = word.str()};
  std::ranges::replace(argument.text, '~', ' ');
  return argument;
}

void addLine(std::string_view line, Program &program, bool &inFunction) {
  std::vector<std::string_view> words = split(line, ' ');
  Directive directive{.name = std::string(words[0])};
  for (std::string_view word : std::span(words).subspan(1))
    directive.arguments.push_back(readArgument(word));

  constexpr int64_t largestFrame = 1 << 20; // The assembler has a limit too.
  if (words[0] == ".container" && !directive.arguments.empty() &&
      directive.arguments.back().number > largestFrame)
    fail("too large");
  if (words[0] == ".kernel" || words[0] == ".function") {
    program.functions.push_back({std::string(words.back()), words[0] == ".kernel", program.arch});
    inFunction = true;
  } else if (words[0] == ".end") {
    inFunction = false;
  } else if (!inFunction) {
    program.directives.push_back(std::move(directive));
  } else if (std::string code; words[0] == ".code" && llvm::tryGetFromHex(words.back(), code)) {
    llvm::append_range(program.functions.back().code, code);
  } else {
    directive.codeOffset = program.functions.back().code.size();
    program.functions.back().directives.push_back(std::move(directive));
  }
}

} // namespace

void run(const Bytes &input) {
  std::vector<std::string_view> lines = split(input.text(), '\n');
  const formats::amd::Gpu *gpu = formats::amd::findGpu(lines[0]);
  if (!gpu || gpu->teraScale())
    return;
  Program program{.arch = std::string(gpu->name)};
  bool inFunction = false;
  for (std::string_view line : std::span(lines).subspan(1))
    if (!line.empty())
      addLine(line, program, inFunction);
  countRegisters(program);
  formats::attempt({}, [&] { container::newHsa(program, {}); });
  formats::attempt({}, [&] { container::newCatalyst(program, "", {}); });
  if (!container::describedFormat(program).empty())
    container::rebuild(program, {});
}

} // namespace kloupe::fuzz
