#include "cuda/protocol/gpus.h"

#include "support/error.h"

namespace kloupe::cuda {
namespace {

constexpr Gpu gpus[] = {
    {"sm_70", "V100", 70, 80, 2048, 32, 96, 16, 6144, 1530, 877, 4096},
    {"sm_75", "T4", 75, 40, 1024, 16, 64, 16, 4096, 1590, 5001, 256},
    {"sm_80", "A100", 80, 108, 2048, 32, 164, 40, 40960, 1410, 1215, 5120},
    {"sm_86", "A10", 86, 72, 1536, 16, 100, 24, 6144, 1695, 6251, 384},
    {"sm_89", "L4", 89, 58, 1536, 24, 100, 24, 49152, 2040, 6251, 192},
    {"sm_90", "H100", 90, 132, 2048, 32, 228, 80, 51200, 1980, 2619, 5120},
};

} // namespace

std::span<const Gpu> allGpus() { return gpus; }

const Gpu &findGpu(std::string_view arch) {
  std::string names;
  for (const Gpu &gpu : gpus) {
    if (gpu.arch == (arch == "sm_90a" ? "sm_90" : arch))
      return gpu;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", gpu.arch);
  }
  fail("kloupe cannot claim to be '{}'; give one of {}", arch, names);
}

} // namespace kloupe::cuda
