#include "render/kernel_overview.h"

#include "formats/demangle.h"
#include "render/resources.h"
#include "render/text_table.h"

#include <algorithm>

namespace kloupe::render {
namespace {

template <typename Number> std::string cell(const std::optional<Number> &value) {
  return value ? std::to_string(*value) : "";
}

/// Registers for AMD, and bytes of stores for NVIDIA.
uint64_t spillsOf(const model::Resources &resources) {
  return uint64_t{resources.vgprSpills.value_or(0)} + resources.sgprSpills.value_or(0) +
         resources.spillStoreBytes.value_or(0);
}

std::string describeSpills(const model::Resources &resources) {
  if (resources.spillStoreBytes)
    return fmt::format("{} B", *resources.spillStoreBytes);
  // With no stack, nothing can have been spilled.
  bool isKnown = resources.vgprSpills || resources.scratchBytes == 0U;
  return isKnown ? std::to_string(spillsOf(resources)) : "";
}

} // namespace

std::vector<std::string> KernelOverview::orders() {
  return {"name", "registers", "spills", "occupancy", "lds", "scratch", "code"};
}

void KernelOverview::add(const model::Module &module, const analysis::LaunchShape &shape) {
  bool isPtx = module.isa == model::Isa::Ptx;
  for (const model::Function &function : module.functions) {
    if (!function.kernel)
      continue;
    Row &row = rows.emplace_back(Row{formats::demangle(function.name),
                                     module.arch + (isPtx ? " PTX" : ""), function.resources,
                                     analysis::occupancy(module.arch, function.resources, shape)});
    row.resources.vgprs = plainVgprs(module.arch, function.resources);
    if (!isPtx)
      row.codeBytes = function.code.size();
  }
}

double KernelOverview::keyOf(const Row &row, std::string_view order) {
  const model::Resources &needs = row.resources;
  if (order == "occupancy")
    return row.occupancy ? double(row.occupancy->waves) / row.occupancy->maxWaves : 2;
  uint64_t amount = 0;
  if (order == "registers")
    amount = uint64_t{needs.registers.value_or(needs.vgprs.value_or(0))} + needs.agprs.value_or(0);
  else if (order == "spills")
    amount = spillsOf(needs);
  else if (order == "lds" || order == "scratch")
    amount = (order == "lds" ? needs.ldsBytes : needs.scratchBytes).value_or(0);
  else if (order == "code")
    amount = row.codeBytes.value_or(0);
  return -double(amount);
}

void KernelOverview::write(Output &output, std::string_view order) {
  std::ranges::sort(rows, {}, [&](const Row &row) {
    return std::tuple(keyOf(row, order), std::string_view(row.name), std::string_view(row.target));
  });
  constexpr auto right = TextTable::Align::Right;
  bool isNvidia =
      std::ranges::all_of(rows, [](const Row &row) { return row.target.starts_with("sm_"); });
  TextTable table({{"Target"},
                   {"VGPRs", right},
                   {"AGPRs", right},
                   {"SGPRs", right},
                   {"Registers", right},
                   {isNvidia ? "Shared" : "LDS", right},
                   {isNvidia ? "Stack" : "Scratch", right},
                   {"Spills", right},
                   {"Occupancy"},
                   {"Code", right},
                   {"Kernel"}});
  for (const Row &row : rows) {
    const model::Resources &needs = row.resources;
    std::string occupancy;
    if (const auto &fit = row.occupancy)
      occupancy = fmt::format("{}/{}{}", fit->waves, fit->maxWaves,
                              fit->limit() == "none" ? "" : fmt::format(" ({})", fit->limit()));
    table.addRow({row.target, cell(needs.vgprs), needs.agprs > 0U ? cell(needs.agprs) : "",
                  cell(needs.sgprs), cell(needs.registers), cell(needs.ldsBytes),
                  cell(needs.scratchBytes), describeSpills(needs), occupancy, cell(row.codeBytes),
                  row.name});
  }
  table.writeText(output);
}

} // namespace kloupe::render
