#include "analysis/occupancy.h"

#include "analysis/occupancy_rules.h"
#include "support/text.h"

#include <fmt/core.h>

namespace kloupe::analysis {
namespace {

std::optional<Occupancy> fit(std::string_view arch, const model::Resources &resources) {
  return arch.starts_with("sm_") ? nvidiaOccupancy(arch, resources) : amdOccupancy(arch, resources);
}

/// Lowers each resource that limits the kernel just enough for one step more.
std::optional<Occupancy::Gain> findGain(std::string_view arch, model::Resources resources,
                                        const Occupancy &now) {
  auto lower = [&](auto &amount, uint32_t Occupancy::*allowed) -> std::optional<uint64_t> {
    if (now.*allowed > now.waves || !amount)
      return std::nullopt;
    uint64_t enough = 0;
    for (uint64_t tooMuch = *amount; enough + 1 < tooMuch;) {
      amount = enough + (tooMuch - enough) / 2;
      (fit(arch, resources).value().*allowed > now.waves ? enough : tooMuch) = *amount;
    }
    amount = enough;
    return enough;
  };
  Occupancy::Gain gain{
      .vgprs = lower(now.isNvidia ? resources.registers : resources.vgprs, &Occupancy::byVgprs),
      .sgprs = lower(resources.sgprs, &Occupancy::bySgprs),
      .ldsBytes = lower(resources.ldsBytes, &Occupancy::byLds)};
  gain.waves = fit(arch, resources).value().waves;
  return gain.waves > now.waves ? std::optional(gain) : std::nullopt;
}

} // namespace

std::string_view Occupancy::limit() const {
  if (waves == maxWaves)
    return "none";
  if (isNvidia && waves == byGroupSize)
    return "group-size";
  if (waves == byVgprs)
    return isNvidia ? "registers" : "vgprs";
  if (waves == bySgprs)
    return "sgprs";
  if (waves == byBarriers)
    return "barriers";
  return waves == byGroupSize ? "group-size" : "lds";
}

std::string Occupancy::describe() const {
  std::string text = isNvidia
                         ? fmt::format("{} of {} warps in blocks of {}", waves, maxWaves, groupSize)
                         : fmt::format("{} of {} waves", waves, maxWaves);
  std::string_view cause = limit();
  if (cause == "none")
    return text;
  if (cause == "vgprs" || cause == "sgprs")
    cause = cause == "vgprs" ? "VGPRs" : "SGPRs";
  else if (cause == "lds")
    cause = isNvidia ? "shared memory" : "LDS";
  else if (cause == "group-size")
    cause = isNvidia ? "the block size" : "the work-group size";
  return fmt::format("{}, limited by {}{}", text, cause,
                     waves == 0 ? ": it cannot be launched" : "");
}

std::string Occupancy::describeGain() const {
  if (!gain)
    return {};
  std::vector<std::string> needs;
  if (gain->vgprs)
    needs.push_back(counted(*gain->vgprs, isNvidia ? "register" : "VGPR"));
  if (gain->sgprs)
    needs.push_back(counted(*gain->sgprs, "SGPR"));
  if (gain->ldsBytes)
    needs.push_back(counted(*gain->ldsBytes, "byte") +
                    (isNvidia ? " of shared memory" : " of LDS"));
  return fmt::format("{} with at most {}", counted(gain->waves, isNvidia ? "warp" : "wave"),
                     join(needs, " and "));
}

std::optional<Occupancy> occupancy(std::string_view arch, const model::Resources &resources,
                                   const LaunchShape &shape) {
  arch = arch.substr(0, arch.find(':'));
  model::Resources launched = resources;
  uint64_t stated = std::min<uint64_t>(resources.ldsBytes.value_or(0), UINT32_MAX);
  launched.ldsBytes = stated - reservedBytesCounted(arch, stated) + shape.dynamicLocalBytes;
  if (shape.groupSize)
    launched.requiredGroupSize = shape.groupSize;
  std::optional<Occupancy> result = fit(arch, launched);
  if (result && result->waves < result->maxWaves)
    result->gain = findGain(arch, launched, *result);
  return result;
}

} // namespace kloupe::analysis
