// Version 2 metadata is YAML with CamelCase keys, later metadata is MessagePack with dotted keys.
// Each look-up gives both spellings.
#include "formats/amd/hsa_metadata.h"

#include "formats/reading.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::formats::amd {
namespace {

using namespace llvm::ELF;

std::vector<model::Argument> readArguments(const MetadataNode &list) {
  std::vector<model::Argument> arguments;
  uint64_t end = 0;
  for (const MetadataNode &node : list.children) {
    model::Argument argument;
    const std::string &kind = node(".value_kind", "ValueKind").text;
    argument.hidden = llvm::StringRef(kind).starts_with_insensitive("hidden");
    argument.name = argument.hidden ? kind : node(".name", "Name").text;
    argument.type = node(".type_name", "TypeName").text;
    argument.space = llvm::StringRef(node(".address_space", "AddrSpaceQual").text).lower();
    argument.size = node(".size", "Size").number;
    argument.offset = node(".offset").number;
    if (uint64_t alignment = node("Align").number.value_or(0); alignment && !argument.offset)
      argument.offset = roundUp(end, alignment);
    end = argument.offset.value_or(end) + argument.size.value_or(0);
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

void readGroupSize(const MetadataNode &sizes, model::Function &function, FunctionLayout &layout) {
  std::array<uint64_t, 3> size{0, 1, 1};
  for (size_t axis = 0; axis < std::min(size.size(), sizes.children.size()); ++axis)
    size[axis] = sizes.children[axis].number.value_or(0);
  layout.requireGroupSize(size, function);
}

const MetadataNode &computeStageOf(const MetadataNode &pipeline) {
  return pipeline(".hardware_stages")(".cs");
}

/// PAL's metadata names some facts of a compute shader, and before its version 3 gives the others
/// as the values of hardware registers.
void applyPipeline(const MetadataNode &pipeline, const Gpu *gpu, model::Function &function,
                   FunctionLayout &layout) {
  constexpr uint32_t dispatchInitiator = 0x2e00, rsrc1 = 0x2e12, rsrc2 = 0x2e13, wave32 = 1U << 15;
  const MetadataNode &stage = computeStageOf(pipeline);
  auto valueOf = [&](uint32_t number) {
    return pipeline(".registers")(std::to_string(number)).number;
  };
  function.kernel = true;
  for (auto [setting, key] :
       {std::pair(Setting::Vgprs, ".vgpr_count"), std::pair(Setting::Agprs, ".agpr_count"),
        std::pair(Setting::Sgprs, ".sgpr_count"), std::pair(Setting::Lds, ".lds_size"),
        std::pair(Setting::Scratch, ".scratch_memory_size")})
    if (stage(key).number)
      layout.fields.push_back(
          {setting, "the metadata", stage(key).place, Field::Encoding::MessagePack});
  unsigned waveSize =
      stage(".wavefront_size")
          .number.value_or(valueOf(dispatchInitiator).value_or(0) & wave32 ? 32 : 64);
  function.resources.waveSize = waveSize;
  if (valueOf(rsrc1))
    addModes(*valueOf(rsrc1), gpu, waveSize, function.resources);
  if (gpu && valueOf(rsrc2))
    function.resources.ldsBytes = (*valueOf(rsrc2) >> 15 & 0x1ff) * gpu->ldsGranule();
}

} // namespace

const Gpu *gpuOfObject(const elf::File &object, const Diagnostics &diagnostics) {
  const elf::Header &header = object.header();
  uint32_t machine = header.machine == EM_AMDGPU ? header.flags & EF_AMDGPU_MACH : 0;
  // The first HSA objects used the low bits of e_flags for features.
  bool named = machine >= EF_AMDGPU_MACH_AMDGCN_FIRST ||
               (machine != 0 && header.osAbi != ELFOSABI_AMDGPU_HSA && !header.is64);
  if (named) {
    const Gpu *gpu = gpuForElfMachine(machine);
    if (!gpu)
      diagnostics.warn("e_flags names GPU number {:#x}, which is not known", machine);
    return gpu;
  }
  for (const elf::Note &note : object.notes()) {
    if (note.owner != "AMD" || note.type != NT_AMD_HSA_ISA_VERSION || note.data.size() < 16)
      continue;
    auto number = [&](unsigned index) { return note.data.u32(4 + 4 * index, "an ISA version"); };
    const Gpu *gpu = gpuForIsaVersion(number(0), number(1), number(2));
    if (!gpu && number(0) != 0)
      diagnostics.warn("a note names ISA version {}.{}.{}, which is not known", number(0),
                       number(1), number(2));
    return gpu;
  }
  return nullptr;
}

HsaMetadata::HsaMetadata(const elf::File &object, const Diagnostics &diagnostics) {
  for (const elf::Note &note : object.notes())
    attempt(diagnostics, [&] {
      if (note.owner == "AMDGPU" && note.type == NT_AMDGPU_METADATA) {
        notes.push_back(model::Part::of("metadata", note.data, "msgpack"));
        add(parseMessagePack(note.data), Field::Encoding::MessagePack);
      } else if (note.owner == "AMD" && note.type == NT_AMD_HSA_METADATA) {
        notes.push_back(model::Part::of("metadata", note.data, "yaml"));
        add(parseYaml(note.data), Field::Encoding::Decimal);
      } else if (note.owner == "AMD" && note.type == NT_AMD_HSA_ISA_NAME) {
        targetName = beforeNul(note.data.text());
      }
    });
}

void HsaMetadata::add(const MetadataNode &root, Field::Encoding encoding) {
  if (const std::string &target = root("amdhsa.target").text; !target.empty())
    targetName = target;
  for (const MetadataNode &node : root("amdhsa.kernels", "Kernels").children) {
    std::string_view symbol = node(".symbol").text;
    std::string name = symbol.ends_with(".kd") ? std::string(symbol.substr(0, symbol.size() - 3))
                                               : node(".name", "Name").text;
    kernels.emplace(std::move(name), Kernel{node, encoding});
  }
  for (const MetadataNode &pipeline : root("amdpal.pipelines").children)
    for (const char *key : {".entry_point_symbol", ".entry_point"})
      if (const std::string &name = computeStageOf(pipeline)(key).text; !name.empty())
        pipelines.emplace(name, pipeline);
}

std::vector<std::string> HsaMetadata::kernelNames() const {
  std::vector<std::string> names;
  for (const auto &entry : kernels)
    names.push_back(entry.first);
  return names;
}

void HsaMetadata::apply(const Gpu *gpu, model::Function &function, FunctionLayout &layout) const {
  if (auto pipeline = pipelines.find(function.name); pipeline != pipelines.end())
    return applyPipeline(pipeline->second, gpu, function, layout);
  auto found = kernels.find(function.name);
  if (found == kernels.end())
    return;
  const MetadataNode &kernel = found->second.node;
  Field::Encoding encoding = found->second.encoding;
  const MetadataNode &code = encoding == Field::Encoding::Decimal ? kernel("CodeProps") : kernel;
  auto add = [&](Setting setting, const MetadataNode &node) {
    if (node.number)
      layout.fields.push_back({setting, "the metadata", node.place, encoding});
  };
  add(Setting::Vgprs, code(".vgpr_count", "NumVGPRs"));
  add(Setting::Agprs, code(".agpr_count"));
  add(Setting::Sgprs, code(".sgpr_count", "NumSGPRs"));
  add(Setting::Lds, code(".group_segment_fixed_size", "GroupSegmentFixedSize"));
  add(Setting::Scratch, code(".private_segment_fixed_size", "PrivateSegmentFixedSize"));
  add(Setting::ArgumentBytes, code(".kernarg_segment_size", "KernargSegmentSize"));

  model::Resources &resources = function.resources;
  resources.vgprSpills = code(".vgpr_spill_count", "NumSpilledVGPRs").number;
  resources.sgprSpills = code(".sgpr_spill_count", "NumSpilledSGPRs").number;
  resources.maxGroupSize = code(".max_flat_workgroup_size", "MaxFlatWorkGroupSize").number;
  readGroupSize(kernel(".reqd_workgroup_size"), function, layout);
  readGroupSize(kernel("Attrs")("ReqdWorkGroupSize"), function, layout);
  function.arguments = readArguments(kernel(".args", "Args"));
}

} // namespace kloupe::formats::amd
