#include "formats/arch.h"

#include "formats/amd/gpus.h"

#include <cctype>

namespace kloupe::formats {

std::string canonicalArch(std::string_view name) {
  if (const amd::Gpu *gpu = amd::findGpu(name))
    return std::string(gpu->name);
  std::string lower;
  for (unsigned char letter : name)
    lower += char(std::tolower(letter));
  return lower;
}

bool archSelects(std::string_view wanted, std::string_view arch) {
  if (wanted.empty() || arch.empty() || wanted == arch)
    return true;
  std::string asked = canonicalArch(wanted);
  std::string held = canonicalArch(arch);
  if (held.starts_with("sm_") && held != asked && (held.ends_with('a') || held.ends_with('f')))
    held.pop_back();
  return asked == held;
}

} // namespace kloupe::formats
