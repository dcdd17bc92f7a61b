#include "formats/raw.h"

#include "formats/amd/layout.h"
#include "formats/arch.h"

namespace kloupe::formats {
namespace {

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  model::Module &module = contents.module.emplace();
  const amd::Gpu *gpu = amd::findGpu(options.arch);
  amd::Layout &layout = amd::startModule(module, "raw", bytes, gpu);
  if (!gpu && !options.arch.empty()) {
    module.arch = canonicalArch(options.arch);
    module.isa = hostIsa(module.arch);
  }
  bool kernel = module.isa == model::Isa::Amdgcn;
  layout.add(module, {.name = "code", .kernel = kernel, .code = bytes}, {});
}

} // namespace

const Format rawFormat{"raw", "Bare machine code", nullptr, read};

} // namespace kloupe::formats
