#include "formats/amd/gallium.h"

#include "formats/amd/code_object.h"
#include "formats/amd/formats.h"
#include "formats/reading.h"
#include "support/text.h"

namespace kloupe::formats::amd {
namespace {

constexpr uint64_t argumentRecordBytes = 24;

std::optional<std::string> probe(const Bytes &bytes) {
  // Most data fails here, without the cost of an exception.
  if (bytes.size() < 32 || bytes.u32(0, "a count") > bytes.size() / 16)
    return std::nullopt;
  try {
    GalliumFile file(bytes);
    if (elf::peek(bytes.from(file.payloadAt, "an ELF file")))
      return fmt::format("a table of {} that leads to an ELF file at offset {:#x}",
                         counted(file.kernels.size(), "kernel"), file.payloadAt);
  } catch (const Error &) {
    // With no magic number, data that does not parse is simply something else.
  }
  return std::nullopt;
}

std::vector<model::Argument> readArguments(const Bytes &records) {
  struct Kind {
    std::string_view type, space;
  };
  constexpr Kind kinds[] = {{"value", ""},
                            {"pointer", "constant"},
                            {"pointer", "global"},
                            {"pointer", "local"},
                            {"read_only image2d_t", ""},
                            {"write_only image2d_t", ""},
                            {"read_only image3d_t", ""},
                            {"write_only image3d_t", ""},
                            {"sampler_t", ""}};
  constexpr std::string_view meanings[] = {"", "grid dimensions", "grid offset", "image size",
                                           "image format"};
  std::vector<model::Argument> arguments;
  for (uint64_t at = 0; at < records.size(); at += argumentRecordBytes) {
    uint32_t kind = records.u32(at, "a type");
    uint32_t meaning = records.u32(at + 20, "a meaning");
    model::Argument &argument = arguments.emplace_back();
    if (kind < std::size(kinds)) {
      argument.type = kinds[kind].type;
      argument.space = kinds[kind].space;
    }
    if (meaning < std::size(meanings))
      argument.name = meanings[meaning];
    argument.size = records.u32(at + 4, "a size"); // On the device it may be longer.
    argument.hidden = meaning != 0;
  }
  return arguments;
}

/// TeraScale code configures other registers than GCN code does.
bool configuresTeraScale(const elf::File &object) {
  const elf::Section *section = object.section(".AMDGPU.config");
  Bytes pairs = section ? object.readableContents(*section) : Bytes();
  return pairs.size() >= 8 && pairs.u32(0, "a register") >> 12 == 0x28;
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  GalliumFile file(bytes);
  Bytes payload = readableSlice(bytes, file.payloadAt, file.sizes.u32(8, "a size"), "the ELF file",
                                options.diagnostics);
  contents.parts.push_back(model::Part::of("code", payload, "code-object"));
  elf::File object(payload, options.diagnostics);
  const Gpu *named = gpuOfObject(object, options.diagnostics);
  model::Module &module = contents.module.emplace();
  Layout &layout = startModule(module, "gallium", bytes, gpuOrRequested(named, options));
  layout.object = object;
  if (configuresTeraScale(object))
    module.isa = model::Isa::TeraScale;
  contents.forms = Forms{.machineCode = true};
  contents.properties.push_back({"device", named ? named->describe() : "not recorded"});
  if (const elf::Section *comment = object.section(".comment"))
    for (std::string_view entry : split(object.readableContents(*comment).text(), '\0'))
      if (!entry.empty())
        contents.properties.push_back({"compiler", std::string(entry)});
  if (options.brief)
    return;

  readFunctions(HsaMetadata(object, options.diagnostics), options, layout, module);
  std::map<std::string_view, const GalliumFile::Kernel *> byName;
  for (const GalliumFile::Kernel &kernel : file.kernels)
    byName[kernel.name] = &kernel;
  for (model::Function &function : module.functions)
    if (auto found = byName.find(function.name); found != byName.end()) {
      function.kernel = true;
      function.arguments = readArguments(found->second->arguments);
      byName.erase(found);
    }
  for (const auto &[name, kernel] : byName)
    options.diagnostics.damage("at offset {:#x}: expected a symbol for kernel {}",
                               kernel->offset.origin(), name);
}

} // namespace

GalliumFile::GalliumFile(const Bytes &bytes) {
  uint64_t at = 0;
  auto take = [&](uint64_t size, std::string_view what) {
    return bytes.slice(std::exchange(at, at + size), size, what);
  };
  auto word = [&](std::string_view what) { return take(4, what).u32(0, what); };
  for (uint32_t count = word("the number of kernels"); count > 0; --count) {
    Kernel &kernel = kernels.emplace_back();
    kernel.name = take(word("the length of a kernel's name"), "a kernel's name").text();
    if (kernel.name.empty())
      fail("at offset {:#x}: expected a kernel's name", bytes.origin() + at);
    word("a kernel's section");
    kernel.offset = take(4, "a kernel's offset");
    kernel.arguments = take(word("the number of arguments") * argumentRecordBytes, "arguments");
  }
  take(12, "the number of sections, and the first one's number and type");
  sizes = take(12, "the size of the section");
  payloadAt = at;
}

const Format galliumFormat{"gallium", "Mesa Clover (Gallium) program", probe, read};

} // namespace kloupe::formats::amd
