// What each kernel needs on each target: the table that ends a build.
#pragma once

#include "model/module.h"
#include "render/json.h"

namespace kloupe::compile {

struct KernelRow {
  std::string kernel;
  std::string target;
  model::Resources resources;
  std::optional<uint64_t> codeBytes; ///< Nothing for PTX and SPIR-V, which are not machine code.
};

std::vector<KernelRow> kernelRows(const model::Module &module, const std::string &target);

/// By kernel, then in the order given.
void writeKernelTable(Output &output, const std::vector<KernelRow> &rows);
void writeKernelCsv(Output &output, const std::vector<KernelRow> &rows);
/// The field "kernels".
void writeKernelJson(render::Json &json, const std::vector<KernelRow> &rows);

} // namespace kloupe::compile
