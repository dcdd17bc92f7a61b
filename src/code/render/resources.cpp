#include "render/resources.h"

#include "formats/amd/gpus.h"
#include "support/text.h"

namespace kloupe::render {

std::optional<uint32_t> plainVgprs(std::string_view arch, const model::Resources &resources) {
  uint32_t agprs = resources.agprs.value_or(0);
  const formats::amd::Gpu *gpu = agprs > 0 ? formats::amd::findGpu(arch) : nullptr;
  if (gpu && gpu->unifiedRegisters() && resources.vgprs >= agprs)
    return *resources.vgprs - agprs;
  return resources.vgprs;
}

std::string describeResources(const model::Module &module, const model::Resources &resources,
                              Zeros zeros) {
  bool nvidia = module.isa == model::Isa::Ptx || module.isa == model::Isa::Sass;
  std::vector<std::string> facts;
  auto add = [&](std::optional<uint64_t> amount, Zeros zero, std::string_view noun,
                 std::string_view rest = "") {
    if (amount && (*amount != 0 || zero == Zeros::Shown))
      facts.push_back(counted(*amount, noun).append(rest));
  };
  add(plainVgprs(module.arch, resources), zeros, "VGPR");
  add(resources.agprs, Zeros::Hidden, "AGPR");
  add(resources.sgprs, zeros, "SGPR");
  add(resources.registers, zeros, "register");
  add(resources.ldsBytes, zeros, "byte", nvidia ? " of shared memory" : " of LDS");
  add(resources.scratchBytes, zeros, "byte", nvidia ? " of stack" : " of scratch");
  add(resources.vgprSpills, Zeros::Hidden, "spilled VGPR");
  add(resources.sgprSpills, Zeros::Hidden, "spilled SGPR");
  add(resources.spillStoreBytes, Zeros::Hidden, "byte", " of spill stores");
  add(resources.spillLoadBytes, Zeros::Hidden, "byte", " of spill loads");
  add(resources.requiredGroupSize, zeros, "work-item", " required");
  if (resources.waveSize == 32U && !nvidia)
    facts.emplace_back("wave32");
  return join(facts, ", ");
}

} // namespace kloupe::render
