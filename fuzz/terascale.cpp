// TeraScale machine code, decoded for both families and made into a graph.
#include "analysis/function_analysis.h"
#include "isa/decoder.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  for (const char *gpu : {"redwood", "cayman"}) {
    model::Module module{.isa = model::Isa::TeraScale, .arch = gpu};
    model::Function function{.code = input};
    std::vector<model::Instruction> code = isa::makeDecoder(module, {})->decodeAll(function);
    analysis::FunctionAnalysis analysed(module, function, code);
  }
}
