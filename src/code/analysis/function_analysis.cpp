#include "analysis/function_analysis.h"

#include <algorithm>

namespace kloupe::analysis {
namespace {

bool isNop(const model::Instruction &instruction) {
  return instruction.padding || instruction.mnemonic == "s_nop" ||
         instruction.mnemonic.starts_with("nop");
}

} // namespace

Code withoutPadding(Code code) {
  auto trimmed = [&](const auto &isFiller) {
    size_t end = code.size();
    while (end > 0 && isFiller(code[end - 1]))
      --end;
    return code.first(end);
  };
  // A no-op aligns the next function, but is filler only where control cannot run into it.
  Code withoutNops = trimmed(isNop);
  if (!withoutNops.empty() && !fallsThrough(withoutNops.back()))
    return withoutNops;
  return trimmed([](auto &last) { return last.padding; });
}

FunctionAnalysis::FunctionAnalysis(const model::Module &owner, const model::Function &analysed,
                                   Code instructions, const LaunchShape &shape)
    : module(owner), function(analysed), code(withoutPadding(instructions)), graph(code),
      loops(graph), mix(code), spills(module, function, code),
      branches(graph.size(), Uniformity::NotABranch) {
  if (module.isa == model::Isa::Ptx)
    branches = findUniformity(code, graph, loops, function.kernel);
  if (module.isa == model::Isa::Amdgcn)
    liveness.emplace(code, graph);
  if (function.kernel)
    occupancy = analysis::occupancy(module.arch, function.resources, shape);
}

bool FunctionAnalysis::isAlignment(BlockId id) const {
  return id > 0 && graph.blocks[id].predecessors.empty() && std::ranges::all_of(codeOf(id), isNop);
}

} // namespace kloupe::analysis
