#include "render/resources.h"

#include "support/text.h"

namespace kloupe::render {

std::string describeResources(const model::Resources &resources, model::Isa isa, Zeros zeros) {
  bool nvidia = isa == model::Isa::Ptx || isa == model::Isa::Sass;
  std::vector<std::string> facts;
  auto add = [&](std::optional<uint64_t> amount, Zeros zero, std::string_view noun,
                 std::string_view rest = "") {
    if (amount && (*amount != 0 || zero == Zeros::Shown))
      facts.push_back(counted(*amount, noun).append(rest));
  };
  add(resources.vgprs, zeros, "VGPR");
  add(resources.agprs, Zeros::Hidden, "AGPR");
  add(resources.sgprs, zeros, "SGPR");
  add(resources.registers, zeros, "register");
  add(resources.ldsBytes, zeros, "byte", nvidia ? " of shared memory" : " of LDS");
  add(resources.scratchBytes, zeros, "byte", nvidia ? " of stack" : " of scratch");
  add(resources.vgprSpills, Zeros::Hidden, "spilled VGPR");
  add(resources.sgprSpills, Zeros::Hidden, "spilled SGPR");
  add(resources.requiredGroupSize, zeros, "work-item", " required");
  if (resources.waveSize == 32U && !nvidia)
    facts.emplace_back("wave32");
  return join(facts, ", ");
}

} // namespace kloupe::render
