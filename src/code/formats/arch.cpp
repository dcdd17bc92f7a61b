#include "formats/arch.h"

#include "formats/amd/gpus.h"
#include "formats/cards.h"

#include <llvm/ADT/StringRef.h>

namespace kloupe::formats {

std::string canonicalArch(std::string_view name) {
  if (const amd::Gpu *gpu = amd::findGpu(name))
    return std::string(gpu->name);
  const std::string_view chip = chipOfCard(name);
  return llvm::StringRef(chip.empty() ? name : chip).lower();
}

model::Isa hostIsa(std::string_view name) {
  if (name == "x86" || name == "i386")
    return model::Isa::X86;
  if (name == "x86-64" || name == "x86_64")
    return model::Isa::X86_64;
  return name == "aarch64" || name == "arm64" ? model::Isa::AArch64 : model::Isa::Unknown;
}

const char *hostTriple(model::Isa isa) {
  if (isa == model::Isa::AArch64)
    return "aarch64-linux";
  return isa == model::Isa::X86 ? "i386-linux" : "x86_64-linux";
}

bool archSelects(std::string_view wanted, std::string_view arch) {
  if (wanted.empty() || arch.empty() || wanted == arch)
    return true;
  std::string asked = canonicalArch(wanted);
  std::string held = canonicalArch(arch);
  if (held.starts_with("sm_") && held != asked && (held.ends_with('a') || held.ends_with('f')))
    held.pop_back();
  return asked == held || (hostIsa(asked) == hostIsa(held) && hostIsa(held) != model::Isa::Unknown);
}

} // namespace kloupe::formats
