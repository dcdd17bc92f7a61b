#include "render/module_json.h"

namespace kloupe::render {

std::string_view isaName(model::Isa isa) {
  switch (isa) {
  case model::Isa::Amdgcn:
    return "amdgcn";
  case model::Isa::TeraScale:
    return "terascale";
  case model::Isa::Ptx:
    return "ptx";
  case model::Isa::Sass:
    return "sass";
  case model::Isa::X86:
    return "x86";
  case model::Isa::X86_64:
    return "x86-64";
  case model::Isa::AArch64:
    return "aarch64";
  case model::Isa::Unknown:
    break;
  }
  return "unknown";
}

void writeModuleFields(Json &json, const model::Module &module) {
  json.field("format", module.format);
  json.field("name", module.name);
  json.field("isa", isaName(module.isa));
  if (module.arch.empty())
    json.field("arch", nullptr);
  else
    json.field("arch", module.arch);
}

void forEachResource(const model::Resources &resources,
                     const std::function<void(std::string_view, uint64_t)> &visit) {
  auto give = [&](std::string_view name, std::optional<uint64_t> value) {
    if (value)
      visit(name, *value);
  };
  give("vgprs", resources.vgprs);
  give("agprs", resources.agprs);
  give("sgprs", resources.sgprs);
  give("registers", resources.registers);
  give("lds_bytes", resources.ldsBytes);
  give("scratch_bytes", resources.scratchBytes);
  give("vgpr_spills", resources.vgprSpills);
  give("sgpr_spills", resources.sgprSpills);
  give("spill_store_bytes", resources.spillStoreBytes);
  give("spill_load_bytes", resources.spillLoadBytes);
  give("argument_bytes", resources.argumentBytes);
  give("wave_size", resources.waveSize);
  give("max_group_size", resources.maxGroupSize);
  give("required_group_size", resources.requiredGroupSize);
}

void writeFunctionFields(Json &json, const model::Function &function) {
  json.field("name", function.name);
  json.field("kernel", function.kernel);
  json.field("address", function.address);
  json.field("code_bytes", function.code.size());
  json.object("resources", [&] {
    forEachResource(function.resources,
                    [&](std::string_view name, uint64_t value) { json.field(name, value); });
    json.field("cu_mode", function.resources.cuMode);
  });
}

void writeOccupancyField(Json &json, const analysis::Occupancy &occupancy) {
  json.object("occupancy", [&] {
    json.field("waves", occupancy.waves);
    json.field("max_waves", occupancy.maxWaves);
    json.field("limit", occupancy.limit());
    if (occupancy.isNvidia) {
      json.field("group_size", occupancy.groupSize);
      json.field("by_registers", occupancy.byVgprs);
      json.field("by_barriers", occupancy.byBarriers);
    } else {
      json.field("by_vgprs", occupancy.byVgprs);
      json.field("by_sgprs", occupancy.bySgprs);
    }
    json.field("by_lds", occupancy.byLds);
    json.field("by_group_size", occupancy.byGroupSize);
    if (const auto &gain = occupancy.gain)
      json.object("next_step", [&] {
        json.field("waves", gain->waves);
        json.field(occupancy.isNvidia ? "registers" : "vgprs", gain->vgprs);
        json.field("sgprs", gain->sgprs);
        json.field("lds_bytes", gain->ldsBytes);
      });
  });
}

} // namespace kloupe::render
