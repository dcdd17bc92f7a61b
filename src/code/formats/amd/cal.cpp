#include "formats/amd/cal.h"

#include "formats/amd/code_object.h"
#include "formats/amd/formats.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

namespace kloupe::formats::amd {
namespace {

/// Drivers write one or two.
constexpr uint64_t mostEntries = 64;
/// Directory numbers below Tahiti's are TeraScale devices.
constexpr uint32_t firstGcnMachine = 0x1a;

void readProgramInfo(const Bytes &pairs, const Gpu *gpu, bool teraScale, model::Function &function,
                     FunctionLayout &layout) {
  constexpr std::string_view name = "the program info";
  constexpr auto bits = Field::Encoding::Bits;
  layout.programInfo = pairs;
  unsigned granule = gpu ? gpu->ldsGranule() : 0;
  for (uint64_t at = 0; pairs.holds(at, 8); at += 8) {
    uint32_t key = pairs.u32(at, name);
    Bytes word = pairs.slice(at + 4, 4, name);
    if (teraScale) {
      if (key == cal::teraScaleRegisters)
        function.resources.registers = word.u32(0, name);
    } else if (key == cal::vgprs) {
      layout.fields.push_back({Setting::Vgprs, name, word});
    } else if (key == cal::sgprs) {
      layout.fields.push_back({Setting::Sgprs, name, word});
    } else if (key == cal::floatMode) {
      layout.fields.push_back({Setting::FloatMode, name, word});
    } else if (key == cal::ieeeMode) {
      layout.fields.push_back({Setting::IeeeMode, name, word});
    } else if (key == cal::scratchWords) {
      layout.fields.push_back({Setting::Scratch, name, word, bits, 0, 0, 4});
    } else if (key == cal::rsrc2) {
      addRsrc2(word, granule, layout);
    } else if (key == cal::ldsBlocks && granule) { // Blocks times 256, whatever their real size.
      layout.fields.push_back({Setting::Lds, name, word, bits, 8, 24, granule});
    }
  }
}

std::optional<std::string> probe(const Bytes &bytes) {
  if (CalImage::recognizes(bytes))
    return "an ELF header with machine 0x7d and OS ABI 0x64";
  return std::nullopt;
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  CalImage image(bytes, options.diagnostics);
  const Gpu *named = nullptr;
  for (const CatalystDevice &device : catalystDevices())
    if (device.calMachine == image.machine() && device.calMachine != 0) {
      named = findGpu(device.arch);
      contents.properties.push_back({"device", std::string(device.name)});
    }
  const Gpu *gpu = gpuOrRequested(named, options);
  model::Module &module = contents.module.emplace();
  Layout &layout = startModule(module, "cal", bytes, gpu);
  if (image.machine() < firstGcnMachine)
    module.isa = model::Isa::TeraScale;
  contents.forms = Forms{.amdIl = !image.intermediateCode().empty(), .machineCode = true};
  if (contents.forms->amdIl)
    contents.parts.push_back(model::Part::of("il", image.intermediateCode(), "amd-il-binary"));
  model::Function function{.name = "kernel", .kernel = true};
  FunctionLayout place;
  image.readKernel(gpu, function, place);
  layout.add(module, std::move(function), std::move(place));
}

} // namespace

bool CalImage::recognizes(const Bytes &bytes) {
  std::optional<elf::Header> header = elf::peek(bytes);
  return header && header->machine == cal::elfMachine && header->osAbi == cal::osAbi;
}

CalImage::CalImage(const Bytes &bytes, const Diagnostics &diagnostics) : image(bytes, diagnostics) {
  auto directory = std::ranges::find(image.segments(), cal::directorySegment, &elf::Segment::type);
  if (directory == image.segments().end())
    fail("at offset {:#x}: expected a CAL image with a directory", bytes.origin());
  Bytes entries = bytes.slice(directory->offset, directory->fileSize, "the CAL directory");
  if (entries.size() / cal::entryBytes > mostEntries)
    fail("at offset {:#x}: expected a CAL directory of at most {} entries", entries.origin(),
         mostEntries);
  for (uint64_t at = 0; entries.holds(at, cal::entryBytes); at += cal::entryBytes)
    readEntry(entries.slice(at, cal::entryBytes, "an entry"), diagnostics);
  if (!code)
    fail("at offset {:#x}: expected a CAL directory entry with program info and a .text section",
         entries.origin());
}

void CalImage::readEntry(const Bytes &entry, const Diagnostics &diagnostics) {
  uint64_t start = entry.u32(cal::entryOffsetAt, "an offset");
  uint64_t end = start + entry.u32(cal::entrySizeAt, "a size");
  auto text = std::ranges::find_if(image.sections(), [&](const elf::Section &section) {
    return section.name == ".text" && section.offset >= start && section.offset < end;
  });
  auto segment = std::ranges::find_if(image.segments(), [&](const elf::Segment &each) {
    return each.type == llvm::ELF::PT_NOTE && each.offset >= start && each.offset < end;
  });
  if (text == image.sections().end() || segment == image.segments().end())
    return;
  std::vector<elf::Note> found = elf::readNotes(
      readableSlice(image.bytes(), segment->offset, segment->fileSize, "CAL notes", diagnostics),
      diagnostics);
  bool machineCode = std::ranges::any_of(found, [](const elf::Note &note) {
    return note.type == cal::programInfoNote && !note.data.empty();
  });
  if (!machineCode) {
    amdIl = image.readableContents(*text);
  } else if (!code) {
    code = *text;
    codeMachine = entry.u32(0, "a machine");
    notes = std::move(found);
  }
}

void CalImage::readKernel(const Gpu *gpu, model::Function &function, FunctionLayout &layout) const {
  bool teraScale = gpu ? gpu->teraScale() : codeMachine < firstGcnMachine;
  function.code = image.readableContents(*code);
  layout.image = image.bytes();
  layout.section = code->index;
  for (const elf::Note &note : notes)
    if (note.type == cal::programInfoNote)
      readProgramInfo(note.data, gpu, teraScale, function, layout);
  if (teraScale)
    return;
  function.resources.waveSize = 64;
  for (const elf::Note &note : notes)
    if (note.type == cal::scratchNote && note.data.size() == 4)
      layout.fields.push_back(
          {Setting::Scratch, "the scratch note", note.data, Field::Encoding::Bits, 0, 0, 4});
}

const Format calFormat{"cal", "AMD CAL image", probe, read};

} // namespace kloupe::formats::amd
