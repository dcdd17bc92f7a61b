// The registers that assembled code uses, found by decoding it. They are read off the operands'
// text, which the readers cache: asking LLVM for register lists would add a third to the time
// that assembling takes.
#include "assemble/assembler.h"
#include "isa/gcn/reader.h"

#include <llvm/ADT/StringExtras.h>

namespace kloupe::assemble {
namespace {

/// One more than the highest register of "7" or "[4:7]" at the start of `text`, or else 0.
unsigned endOfRegisters(llvm::StringRef text) {
  if (text.starts_with("["))
    text = text.split(':').second;
  unsigned last = 0;
  return text.consumeInteger(10, last) ? 0 : last + 1;
}

void countOperands(llvm::StringRef operands, AssembledFunction &function) {
  for (size_t at = 0; at < operands.size(); ++at) {
    if (at != 0 && (llvm::isAlnum(operands[at - 1]) || operands[at - 1] == '_'))
      continue;
    llvm::StringRef word = operands.drop_front(at);
    function.usesVcc |= word.starts_with("vcc");
    function.usesFlatScratch |= word.starts_with("flat_scratch");
    unsigned *used = word[0] == 'v'   ? &function.vgprsUsed
                     : word[0] == 's' ? &function.sgprsUsed
                     : word[0] == 'a' ? &function.agprsUsed
                                      : nullptr;
    if (used)
      *used = std::max(*used, endOfRegisters(word.drop_front()));
  }
}

} // namespace

void countRegisters(Program &program) {
  std::unique_ptr<isa::gcn::Reader> reader;
  std::string_view arch;
  model::Instruction instruction;
  for (AssembledFunction &function : program.functions) {
    if (std::exchange(arch, function.arch) != function.arch)
      reader = isa::gcn::makeReader(function.arch, 0);
    for (isa::gcn::Code code = function.code; code.size() >= 4;) {
      bool exists = reader->read(code, instruction) != nullptr;
      if (exists)
        countOperands(instruction.operands, function);
      code = code.subspan(exists ? instruction.size : 4);
    }
  }
}

} // namespace kloupe::assemble
