// The registers that assembled code uses, found by decoding it.
#include "assemble/assembler.h"
#include "isa/gcn/encoded_length.h"
#include "isa/gcn/reader.h"
#include "model/amd_operands.h"

#include <llvm/ADT/DenseSet.h>

namespace kloupe::assemble {
namespace {

void count(const model::Registers &range, AssembledFunction &function) {
  using enum model::RegisterFile;
  if (range.file == Special) {
    function.usesVcc |= range.first - model::special::vcc < 2;
    function.usesFlatScratch |= range.first - model::special::flatScratch < 2;
    return;
  }
  unsigned &used = range.file == Vgpr   ? function.vgprsUsed
                   : range.file == Agpr ? function.agprsUsed
                                        : function.sgprsUsed;
  used = std::max(used, range.first + range.count);
}

void countIn(isa::gcn::Reader &reader, AssembledFunction &function) {
  model::Instruction instruction;
  const unsigned generation = isa::gcn::generationOf(function.arch);
  llvm::DenseSet<uint64_t> counted; // Instructions of up to two words. Most repeat.
  for (isa::gcn::Code code = function.code; code.size() >= 4;) {
    const unsigned length = isa::gcn::encodedLength(code, generation);
    const auto words = isa::gcn::leading<uint64_t>(code.first(length));
    if (counted.contains(words)) {
      code = code.subspan(length);
      continue;
    }
    instruction.reads.clear();
    instruction.writes.clear();
    const bool exists = reader.readWithRegisters(code, instruction) != nullptr;
    for (const auto *ranges : {&instruction.reads, &instruction.writes})
      for (const model::Registers &range : *ranges)
        count(range, function);
    if (exists && instruction.size == length && length <= sizeof words)
      counted.insert(words);
    code = code.subspan(exists ? instruction.size : 4);
  }
}

} // namespace

void countRegisters(Program &program) {
  std::unique_ptr<isa::gcn::Reader> reader;
  std::string_view arch;
  for (AssembledFunction &function : program.functions) {
    if (std::exchange(arch, function.arch) != function.arch)
      reader = isa::gcn::makeReader(function.arch, 0);
    countIn(*reader, function);
  }
}

} // namespace kloupe::assemble
