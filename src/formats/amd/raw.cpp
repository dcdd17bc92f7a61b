// Bare machine code, for the processor that the user names.
#include "formats/amd/formats.h"
#include "formats/amd/layout.h"
#include "formats/arch.h"
#include "support/error.h"

namespace kloupe::formats::amd {
namespace {

constexpr std::pair<std::string_view, model::Isa> hostProcessors[] = {
    {"x86", model::Isa::X86},         {"i386", model::Isa::X86},
    {"x86_64", model::Isa::X86_64},   {"x86-64", model::Isa::X86_64},
    {"aarch64", model::Isa::AArch64}, {"arm64", model::Isa::AArch64},
};

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  model::Module module;
  const Gpu *gpu = findGpu(options.arch);
  Layout &layout = startModule(module, "raw", bytes, gpu);
  if (!gpu && !options.arch.empty()) {
    module.arch = canonicalArch(options.arch);
    module.isa = model::Isa::Unknown;
    for (const auto &[name, isa] : hostProcessors)
      if (name == module.arch)
        module.isa = isa;
  }
  bool kernel = module.isa == model::Isa::Amdgcn;
  layout.add(module, {.name = "code", .kernel = kernel, .code = bytes}, {});
  contents.module = std::move(module);
}

} // namespace

const Format rawFormat{"raw", "Bare machine code", nullptr, read};

} // namespace kloupe::formats::amd
