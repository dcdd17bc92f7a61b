// PTX, from its text to the uniformity of its branches.
#include "analysis/uniformity.h"
#include "formats/nvidia/formats.h"
#include "isa/decoder.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  formats::nvidia::ptxFormat.probe(input);
  formats::Contents contents;
  formats::nvidia::ptxFormat.read(input, {.lines = true}, contents);
  auto decoder = isa::makeDecoder(*contents.module, {});
  for (const model::Function &function : contents.module->functions) {
    std::vector<model::Instruction> code = decoder->decodeAll(function);
    analysis::FlowGraph graph(code);
    analysis::findUniformity(code, graph, analysis::LoopNest(graph), function.kernel);
  }
}
