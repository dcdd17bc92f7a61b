// The registers that assembled code uses, found by decoding it.
#include "assemble/assembler.h"
#include "isa/gcn/reader.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

namespace kloupe::assemble {
namespace {

void countRegisters(const model::Registers &registers, AssembledFunction &function) {
  constexpr unsigned flatScratch = 104;
  constexpr unsigned vcc = 106;
  unsigned end = registers.first + registers.count;
  switch (registers.file) {
  case model::RegisterFile::Vgpr:
    function.vgprsUsed = std::max(function.vgprsUsed, end);
    break;
  case model::RegisterFile::Sgpr:
    function.sgprsUsed = std::max(function.sgprsUsed, end);
    break;
  case model::RegisterFile::Agpr:
    function.agprsUsed = std::max(function.agprsUsed, end);
    break;
  default:
    function.usesVcc |= registers.first / 2 == vcc / 2;
    function.usesFlatScratch |= registers.first / 2 == flatScratch / 2;
  }
}

void countRegisters(isa::gcn::Reader &reader, AssembledFunction &function) {
  // Most instructions occur more than once, and decoding is the costly part.
  llvm::DenseSet<llvm::StringRef> seen;
  model::Instruction instruction;
  for (isa::gcn::Code code = function.code; code.size() >= 4;) {
    size_t size = std::min<size_t>(reader.step(code).size, code.size());
    instruction.reads.clear();
    instruction.writes.clear();
    if (seen.insert({reinterpret_cast<const char *>(code.data()), size}).second)
      reader.readWithRegisters(code, instruction);
    for (const auto *list : {&instruction.reads, &instruction.writes})
      for (const model::Registers &registers : *list)
        countRegisters(registers, function);
    code = code.subspan(size);
  }
}

} // namespace

void countRegisters(Program &program) {
  std::unique_ptr<isa::gcn::Reader> reader;
  std::string_view arch;
  for (AssembledFunction &function : program.functions) {
    if (std::exchange(arch, function.arch) != function.arch)
      reader = isa::gcn::makeReader(function.arch, 0);
    countRegisters(*reader, function);
  }
}

} // namespace kloupe::assemble
