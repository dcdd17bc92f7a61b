// Catalyst's OpenCL 2.0 container. Its .text is an HSA code object, or in the first drivers one
// blob for each kernel: statistics, a kernel header and the code.
#include "formats/amd/catalyst.h"
#include "formats/amd/code_object.h"
#include "formats/amd/formats.h"
#include "formats/reading.h"

namespace kloupe::formats::amd {
namespace {

/// Later drivers each numbered the devices after these in their own way.
constexpr std::string_view deviceNames[] = {"", "Spectre", "Spooky", "Kalindi", "Mullins",
                                            "", "Bonaire", "Hawaii", "Iceland", "Tonga"};

std::optional<std::string> probe(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  if (header && (header->machine == 0xaf5a || header->machine == 0xaf5b))
    return fmt::format("an ELF header with machine {:#x}", header->machine);
  return std::nullopt;
}

/// The inner code object, found by its start if the outer tables are lost.
std::optional<elf::File> innerObject(const CatalystFile &file, const Diagnostics &diagnostics) {
  Bytes text = file.text();
  if (text.empty())
    if (std::vector<uint64_t> starts = file.embeddedImages(); !starts.empty())
      text = file.file().bytes().from(starts.front(), "the code object");
  return elf::peek(text) ? std::optional(elf::File(text, diagnostics)) : std::nullopt;
}

/// The note gives only the family, so the user may name the very device instead.
const Gpu *chooseGpu(const Gpu *noted, const Gpu *device, const ReadOptions &options) {
  if (device && (!noted || findGpu(options.arch) == device))
    return device;
  const Gpu *asked = findGpu(options.arch);
  bool family = noted && asked && !device && noted->generation == asked->generation;
  return family ? asked : gpuOrRequested(noted, options);
}

void readBlob(std::string_view name, const Bytes &blob, Layout &layout, model::Module &module) {
  model::Function function{.name = std::string(name), .kernel = true};
  FunctionLayout place{.image = blob};
  uint32_t headerAt = blob.u32(0, "the offset of the kernel header");
  readKernelHeader(blob.from(headerAt, "the kernel header"), findGpu(module.arch), function, place);
  // The statistics repeat the register counts.
  constexpr uint32_t usualHeaderAt = 0xa60;
  if (headerAt == usualHeaderAt)
    for (auto [setting, at] :
         {std::pair{Setting::Vgprs, 0x9d8}, {Setting::Sgprs, 0x9dc}, {Setting::Vgprs, 0x9e8}})
      if (Field field{setting, "the statistics", blob.slice(at, 4, "")};
          field.value() == place.value(setting))
        place.fields.push_back(std::move(field));
  layout.add(module, std::move(function), std::move(place));
}

void readBlobs(const CatalystFile &file, const ReadOptions &options, Layout &layout,
               Contents &contents) {
  uint64_t total = 0;
  for (const elf::Symbol &symbol : file.symbols()) {
    auto name = between(symbol.name, "__ISA_&__OpenCL_", "_kernel_binary");
    if (!name)
      continue;
    Bytes blob = file.contents(symbol);
    if (total += blob.size(); total > 2 * file.file().bytes().size())
      fail("at offset {:#x}: kernels overlap", blob.origin());
    contents.parts.push_back(model::Part::of(std::string(*name), blob, "kernel-image"));
    attempt(options.diagnostics.within(std::string(*name)),
            [&] { readBlob(*name, blob, layout, *contents.module); });
  }
}

void readMetadata(const CatalystFile &file, const ReadOptions &options, Layout &layout,
                  Contents &contents) {
  uint64_t total = 0;
  for (model::Function &function : contents.module->functions) {
    if (auto name = between(function.name, "&__OpenCL_", "_kernel"))
      function.name = std::string(*name);
    Bytes records =
        file.contents(fmt::format("__OpenCL_&__OpenCL_{}_kernel_metadata", function.name));
    if (records.empty())
      continue;
    if (total += records.size(); total > file.file().bytes().size())
      fail("at offset {:#x}: the metadata of several kernels overlap", records.origin());
    contents.parts.push_back(model::Part::of(function.name, records, "metadata"));
    attempt(options.diagnostics.within(function.name), [&] {
      readCatalyst20Metadata(records, file.file().header().is64, function,
                             layout.functions.at(function.code.origin()));
    });
  }
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  CatalystFile file(bytes, options.diagnostics);
  uint32_t number = file.file().header().flags;
  std::string_view device = number < std::size(deviceNames) ? deviceNames[number] : "";
  contents.properties.push_back(
      {"device", device.empty()
                     ? fmt::format("number {}, whose meaning depends on the driver", number)
                     : std::string(device)});
  file.describe(contents);

  std::optional<elf::File> inner = innerObject(file, options.diagnostics);
  const Gpu *noted = inner ? gpuOfObject(*inner, options.diagnostics) : nullptr;
  model::Module &module = contents.module.emplace();
  Layout &layout =
      startModule(module, "catalyst-2.0", bytes, chooseGpu(noted, findGpu(device), options));
  layout.object = inner;
  if (options.brief)
    return;
  if (inner) {
    contents.parts.push_back(model::Part::of(".text", inner->bytes(), "code-object"));
    readFunctions(HsaMetadata(*inner, options.diagnostics), options, layout, module);
  } else {
    readBlobs(file, options, layout, contents);
  }
  contents.forms->machineCode = !module.functions.empty();
  readMetadata(file, options, layout, contents);
}

} // namespace

const Format catalyst20Format{"catalyst-2.0", "AMD Catalyst OpenCL 2.0 program", probe, read};

} // namespace kloupe::formats::amd
