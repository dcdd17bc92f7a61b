#include "profile/rules.h"

#include "formats/amd/gpus.h"

#include <algorithm>

namespace kloupe::profile {
namespace {

constexpr std::string_view measured = "Nsight Compute's counters on an sm_90 GPU";
constexpr std::string_view published =
    "AMD's published sizes of wave, banks and cache line; not measured";

constexpr Rules nvidia{"NVIDIA", 32, 32, 32, 128, 1, true, measured};
constexpr Rules gcn{"GCN", 64, 32, 64, 64, 16, false, published};
constexpr Rules cdna{"CDNA", 64, 32, 64, 64, 16, false, published};
constexpr Rules cdna3{"CDNA 3", 64, 32, 128, 128, 16, false, published};
constexpr Rules cdna4{"CDNA 4", 64, 64, 128, 128, 16, false, published};
constexpr Rules rdna{"RDNA", 32, 32, 128, 128, 16, false, published};

} // namespace

unsigned Rules::pieceOf(const engine::MemoryUse &use) const {
  return std::min({use.size, widestAccess, std::max(use.alignment, unalignedBytes)});
}

const Rules &rulesFor(std::string_view arch) {
  if (arch.starts_with("sm_") || arch.starts_with("compute_"))
    return nvidia;
  const formats::amd::Gpu *gpu = formats::amd::findGpu(arch);
  if (!gpu || gpu->teraScale())
    fail("there are no rules for '{}'; name an NVIDIA GPU, such as sm_90, or an AMD GPU from GCN "
         "on, such as gfx1100",
         arch);
  if (gpu->generation >= 10)
    return rdna;
  if (gpu->name == "gfx950")
    return cdna4;
  if (gpu->name == "gfx908" || gpu->name == "gfx90a")
    return cdna;
  return gpu->unifiedRegisters() ? cdna3 : gcn;
}

} // namespace kloupe::profile
