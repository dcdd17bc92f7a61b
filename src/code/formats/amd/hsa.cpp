// HSA code objects, versions 2 to 6, and other ELF files for AMD GPUs.
#include "formats/amd/code_object.h"
#include "formats/amd/formats.h"
#include "formats/host/dwarf.h"
#include "formats/reading.h"
#include "support/text.h"

#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::formats::amd {
namespace {

using namespace llvm::ELF;

std::optional<std::string> probeHsa(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  if (header && header->machine == EM_AMDGPU && header->osAbi == ELFOSABI_AMDGPU_HSA)
    return "an ELF header with machine 224 (AMDGPU) and OS ABI 64 (HSA)";
  return std::nullopt;
}

std::optional<std::string> probeOther(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  if (header && header->machine == EM_AMDGPU)
    return fmt::format("an ELF header with machine 224 (AMDGPU) and OS ABI {}", header->osAbi);
  return std::nullopt;
}

void describe(const elf::File &object, const Gpu *gpu, model::Properties &properties) {
  const elf::Header &header = object.header();
  if (gpu && !gpu->amdNames.empty())
    properties.push_back({"device", gpu->describe()});
  if (header.osAbi == ELFOSABI_AMDGPU_HSA)
    properties.push_back({"code object version", fmt::format("{}", header.abiVersion + 2)});
  properties.push_back({"linked", header.type == ET_REL ? "no" : "yes"});
  if (const elf::Section *comment = object.section(".comment")) {
    std::string_view text = object.readableContents(*comment).text();
    for (std::string_view entry : split(text, '\0'))
      if (!entry.empty() && !entry.starts_with("Linker:"))
        return properties.push_back({"compiler", std::string(entry)});
  }
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  elf::File object(bytes, options.diagnostics);
  const Gpu *gpu = gpuOfObject(object, options.diagnostics);
  bool hsa = object.header().osAbi == ELFOSABI_AMDGPU_HSA;
  model::Module &module = contents.module.emplace();
  Layout &layout =
      startModule(module, hsa ? "hsa" : "amdgpu-elf", bytes, gpuOrRequested(gpu, options));
  layout.object = object;
  describe(object, gpu, contents.properties);

  const elf::Section *bitcode = object.section(".llvmbc");
  contents.forms = Forms{.llvmIr = bitcode != nullptr,
                         .machineCode = std::ranges::any_of(object.sections(), [](auto &section) {
                           return section.executable() && section.size != 0;
                         })};
  if (options.brief)
    return;
  HsaMetadata metadata(object, options.diagnostics);
  if (!metadata.target().empty())
    contents.properties.push_back({"target", metadata.target()});
  contents.parts = metadata.parts();
  if (bitcode)
    contents.parts.push_back(model::Part::of(".llvmbc", object.readableContents(*bitcode)));
  readFunctions(metadata, options, layout, module);
  if (options.lines && !object.recovered())
    host::addDwarfLines(bytes, module, options.diagnostics);
}

} // namespace

const Format hsaFormat{"hsa", "AMD HSA code object", probeHsa, read, nullptr, ".co"};
const Format amdgpuElfFormat{"amdgpu-elf", "AMD GPU code in ELF", probeOther, read};

} // namespace kloupe::formats::amd
