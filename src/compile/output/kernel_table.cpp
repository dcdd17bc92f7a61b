#include "compile/output/kernel_table.h"

#include "analysis/occupancy.h"
#include "render/module_json.h"
#include "render/text_table.h"

#include <map>

namespace kloupe::compile {
namespace {

using render::TextTable;

template <typename Number> std::string cell(const std::optional<Number> &value) {
  return value ? std::to_string(*value) : "";
}

std::optional<analysis::Occupancy> occupancyOf(const KernelRow &row) {
  return analysis::occupancy(row.target.substr(0, row.target.find(':')), row.resources);
}

std::optional<uint32_t> spillsOf(const model::Resources &resources) {
  if (!resources.vgprSpills && !resources.sgprSpills)
    return std::nullopt;
  return resources.vgprSpills.value_or(0) + resources.sgprSpills.value_or(0);
}

std::multimap<std::string, KernelRow> byKernel(const std::vector<KernelRow> &rows) {
  std::multimap<std::string, KernelRow> sorted;
  for (const KernelRow &row : rows)
    sorted.emplace(row.kernel, row);
  return sorted;
}

} // namespace

std::vector<KernelRow> kernelRows(const model::Module &module, const std::string &target) {
  std::vector<KernelRow> rows;
  for (const model::Function &function : module.functions) {
    if (!function.kernel)
      continue;
    rows.push_back({function.name, target, function.resources});
    if (module.isa != model::Isa::Ptx)
      rows.back().codeBytes = function.code.size();
  }
  return rows;
}

void writeKernelTable(Output &output, const std::vector<KernelRow> &rows) {
  constexpr auto right = TextTable::Align::Right;
  TextTable table({{"Kernel"},
                   {"Target"},
                   {"VGPRs", right},
                   {"AGPRs", right},
                   {"SGPRs", right},
                   {"Registers", right},
                   {"LDS", right},
                   {"Scratch", right},
                   {"Spills", right},
                   {"Occupancy"},
                   {"Code", right}});
  for (const auto &[kernel, row] : byKernel(rows)) {
    const model::Resources &needs = row.resources;
    std::string occupancy;
    if (const auto fit = occupancyOf(row))
      occupancy = fmt::format("{}/{}{}", fit->waves, fit->maxWaves,
                              fit->limit() == "none" ? "" : fmt::format(" ({})", fit->limit()));
    table.addRow({row.kernel, row.target, cell(needs.vgprs),
                  needs.agprs > 0U ? cell(needs.agprs) : "", cell(needs.sgprs),
                  cell(needs.registers), cell(needs.ldsBytes), cell(needs.scratchBytes),
                  cell(spillsOf(needs)), occupancy, cell(row.codeBytes)});
  }
  if (!table.empty())
    table.writeText(output);
}

void writeKernelCsv(Output &output, const std::vector<KernelRow> &rows) {
  TextTable table({{"kernel"},
                   {"target"},
                   {"vgprs"},
                   {"agprs"},
                   {"sgprs"},
                   {"registers"},
                   {"lds_bytes"},
                   {"scratch_bytes"},
                   {"vgpr_spills"},
                   {"sgpr_spills"},
                   {"occupancy"},
                   {"max_occupancy"},
                   {"occupancy_limit"},
                   {"code_bytes"}});
  for (const auto &[kernel, row] : byKernel(rows)) {
    const model::Resources &needs = row.resources;
    const auto fit = occupancyOf(row);
    table.addRow({row.kernel, row.target, cell(needs.vgprs), cell(needs.agprs), cell(needs.sgprs),
                  cell(needs.registers), cell(needs.ldsBytes), cell(needs.scratchBytes),
                  cell(needs.vgprSpills), cell(needs.sgprSpills),
                  fit ? std::to_string(fit->waves) : "", fit ? std::to_string(fit->maxWaves) : "",
                  fit ? std::string(fit->limit()) : "", cell(row.codeBytes)});
  }
  table.writeCsv(output);
}

void writeKernelJson(render::Json &json, const std::vector<KernelRow> &rows) {
  json.array("kernels", [&] {
    for (const KernelRow &row : rows) {
      json.object([&] {
        json.field("name", row.kernel);
        json.field("arch", row.target);
        json.field("code_bytes", row.codeBytes);
        json.object("resources", [&] {
          render::forEachResource(row.resources, [&](std::string_view name, uint64_t value) {
            json.field(name, value);
          });
        });
        if (const auto fit = occupancyOf(row)) {
          json.object("occupancy", [&] {
            json.field("waves", fit->waves);
            json.field("max_waves", fit->maxWaves);
            json.field("limit", fit->limit());
          });
        }
      });
    }
  });
}

} // namespace kloupe::compile
