// Catalyst's OpenCL 1.2 container: for each kernel a CAL image, a text and a header of eight words.
#include "formats/amd/cal.h"
#include "formats/amd/catalyst.h"
#include "formats/amd/code_object.h"
#include "formats/amd/formats.h"
#include "formats/reading.h"

namespace kloupe::formats::amd {
namespace {

struct KernelPieces {
  std::string name;
  Bytes image;
  Bytes metadata;
  Bytes header;
};

std::optional<std::string> probe(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  if (header && header->machine > 1000 && header->machine < 2000)
    return fmt::format("an ELF header with machine {}, Catalyst's number for a GPU",
                       header->machine);
  return std::nullopt;
}

std::vector<KernelPieces> kernelsBySymbol(const CatalystFile &file) {
  std::vector<KernelPieces> kernels;
  uint64_t total = 0;
  for (const elf::Symbol &symbol : file.symbols()) {
    std::optional<std::string_view> name = between(symbol.name, "__OpenCL_", "_kernel");
    const elf::Section *section = file.file().section(symbol.section);
    if (!name || (section && section->name != ".text" && !section->executable()))
      continue;
    KernelPieces kernel{std::string(*name), file.contents(symbol),
                        file.contents(fmt::format("__OpenCL_{}_metadata", *name)),
                        file.contents(fmt::format("__OpenCL_{}_header", *name))};
    total += kernel.image.size() + kernel.metadata.size();
    if (total > 2 * file.file().bytes().size())
      fail("at offset {:#x}: kernels overlap", kernel.image.origin());
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

/// The section table is last in the file, so it is the first thing that a cut-off file lacks.
/// Images and texts can still be found by how they start, and come in the same order.
std::vector<KernelPieces> kernelsBySearch(const CatalystFile &file) {
  const Bytes &bytes = file.file().bytes();
  std::vector<uint64_t> starts = file.embeddedImages();
  std::erase_if(starts, [&](uint64_t at) { return !CalImage::recognizes(bytes.from(at, "")); });
  starts.push_back(bytes.size());
  std::vector<KernelPieces> kernels;
  for (size_t index = 0; index + 1 < starts.size(); ++index)
    kernels.push_back({fmt::format("kernel{}", index),
                       bytes.slice(starts[index], starts[index + 1] - starts[index], "an image")});

  constexpr std::string_view opening = ";ARGSTART:";
  std::string_view all = bytes.text();
  auto next = kernels.begin();
  for (size_t at = all.find(opening); at != std::string_view::npos && next != kernels.end();) {
    size_t end = std::min(all.find(";ARGEND:", at), all.size());
    std::string_view text = all.substr(at, end - at);
    // AMD IL repeats the texts, but not the line that names the device.
    auto name = between(text.substr(0, text.find('\n')), ";ARGSTART:__OpenCL_", "_kernel");
    if (name && text.find(";device:") != std::string_view::npos) {
      next->name = *name;
      next++->metadata = bytes.slice(at, text.size(), "a kernel's metadata");
    }
    at = all.find(opening, end);
  }
  return kernels;
}

void readKernel(const KernelPieces &kernel, const Diagnostics &diagnostics, Layout &layout,
                Contents &contents) {
  model::Module &module = *contents.module;
  contents.parts.push_back(model::Part::of(kernel.name, kernel.image, "cal-image"));
  if (!kernel.metadata.empty())
    contents.parts.push_back(model::Part::of(kernel.name, kernel.metadata, "metadata"));

  CalImage image(kernel.image, diagnostics);
  if (!image.intermediateCode().empty())
    contents.parts.push_back(
        model::Part::of(kernel.name, image.intermediateCode(), "amd-il-binary"));
  model::Function function{.name = kernel.name, .kernel = true};
  FunctionLayout place;
  readCatalyst12Metadata(kernel.metadata, function, place);
  if (kernel.header.holds(12, 4))
    place.fields.push_back({Setting::Lds, "the kernel header", kernel.header.slice(12, 4, "")});
  image.readKernel(findGpu(module.arch), function, place);
  layout.add(module, std::move(function), std::move(place));
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  uint16_t machine = elf::peek(bytes).value_or(elf::Header()).machine;
  auto device = std::ranges::find(catalystDevices(), machine, &CatalystDevice::elfMachine);
  bool known = device != catalystDevices().end();
  if (!known)
    options.diagnostics.warn("the ELF header names device {}, which is not known", machine);
  contents.properties.push_back({"device", known ? std::string(device->name) : "not known"});
  Layout &layout = startModule(contents.module.emplace(), "catalyst-1.2", bytes,
                               gpuOrRequested(known ? findGpu(device->arch) : nullptr, options));
  CatalystFile file(bytes, options.diagnostics);
  file.describe(contents);

  std::vector<KernelPieces> kernels = kernelsBySymbol(file);
  if (kernels.empty() || std::ranges::all_of(kernels, &Bytes::empty, &KernelPieces::image))
    kernels = kernelsBySearch(file);
  contents.forms->machineCode |= !kernels.empty();
  if (options.brief)
    return;
  for (const KernelPieces &kernel : kernels) {
    Diagnostics here = options.diagnostics.within(kernel.name);
    attempt(here, [&] { readKernel(kernel, here, layout, contents); });
  }
}

} // namespace

const Format catalyst12Format{"catalyst-1.2", "AMD Catalyst OpenCL 1.2 program", probe, read};

} // namespace kloupe::formats::amd
