// The JSON shape that info, disasm and cfg share. Each adds its own list to a function.
#pragma once

#include "analysis/occupancy.h"
#include "model/module.h"
#include "render/json.h"

namespace kloupe::render {

/// "amdgcn", "ptx", "x86-64" and so on.
std::string_view isaName(model::Isa isa);

/// `format`, `name`, `isa` and `arch`, which is null where the file names no GPU.
void writeModuleFields(Json &json, const model::Module &module);
/// `name`, `kernel`, `address`, `code_bytes` and `resources`.
void writeFunctionFields(Json &json, const model::Function &function);

/// Gives each resource that is set to `visit`, with its JSON name, in a fixed order.
void forEachResource(const model::Resources &resources,
                     const std::function<void(std::string_view, uint64_t)> &visit);
void writeOccupancyField(Json &json, const analysis::Occupancy &occupancy);

} // namespace kloupe::render
