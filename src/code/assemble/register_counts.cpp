// The registers that assembled code uses, found by decoding it.
#include "assemble/assembler.h"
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
  // The instructions of one word that have been counted. Most repeat.
  llvm::DenseSet<uint64_t> counted;
  for (isa::gcn::Code code = function.code; code.size() >= 4;) {
    const uint64_t word = isa::gcn::leading<uint32_t>(code);
    instruction.reads.clear();
    instruction.writes.clear();
    if (counted.contains(word) || !reader.readWithRegisters(code, instruction)) {
      code = code.subspan(4);
      continue;
    }
    for (const auto *ranges : {&instruction.reads, &instruction.writes})
      for (const model::Registers &range : *ranges)
        count(range, function);
    if (instruction.size == 4)
      counted.insert(word);
    code = code.subspan(instruction.size);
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
