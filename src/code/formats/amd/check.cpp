#include "formats/amd/check.h"

#include "formats/amd/cal.h"
#include "formats/amd/gallium.h"
#include "formats/amd/hsa_metadata.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

#include <set>

namespace kloupe::formats::amd {
namespace {

using namespace llvm::ELF;

constexpr std::pair<Setting, std::string_view> comparedSettings[] = {
    {Setting::Vgprs, "VGPRs"},
    {Setting::Sgprs, "SGPRs"},
    {Setting::Lds, "bytes of LDS"},
    {Setting::Scratch, "bytes of scratch"},
};

class Checker {
public:
  Checker(const model::Module &checked, const Layout &itsLayout)
      : module(checked), layout(itsLayout), gpu(findGpu(checked.arch)) {}

  std::vector<model::Problem> run() {
    for (const model::Function &function : module.functions) {
      name = function.name;
      const FunctionLayout &place = layout.at(function);
      compareFields(place);
      checkLimits(place);
      checkLaunchState(place);
      checkPlacement(function, place);
      if (!place.programInfo.empty())
        checkCalImage(place.image);
    }
    name.clear();
    if (layout.object)
      checkObject(*layout.object);
    if (module.format == "gallium")
      checkGallium();
    return std::move(problems);
  }

private:
  template <typename... Args>
  void report(uint64_t offset, fmt::format_string<Args...> reason, Args &&...args) {
    problems.push_back(
        {"inconsistent-field", name, offset, fmt::format(reason, std::forward<Args>(args)...)});
  }

  /// A count in blocks may be more than the exact one, and never less. Exact ones must agree.
  void compareFields(const FunctionLayout &place) {
    for (const auto &[setting, unit] : comparedSettings) {
      const Field *first = place.find(setting);
      for (const Field &field : place.fields) {
        if (field.setting != setting || field.value() == first->value())
          continue;
        // Old drivers leave their copy of the LDS size 0.
        bool unset = field.value() == 0 && !place.programInfo.empty() && field.unit == 1;
        if (!unset && (field.unit == 1 || field.value() < first->value()))
          report(field.place.origin(), "{} gives {} {}, but {} gives {}", field.where,
                 field.value(), unit, first->where, first->value());
      }
    }
  }

  void checkLimits(const FunctionLayout &place) {
    if (!gpu)
      return;
    bool large = gpu->name.starts_with("gfx125");
    const std::tuple<Setting, std::string_view, uint64_t> limits[] = {
        {Setting::Vgprs, "VGPRs",
         large                     ? 1024
         : gpu->unifiedRegisters() ? 512
                                   : 256},
        {Setting::Sgprs, "SGPRs", gpu->generation < 10 ? 112 : 128},
        {Setting::Lds, "bytes of LDS",
         large                   ? 320 << 10
         : gpu->name == "gfx950" ? 160 << 10
                                 : 64 << 10}};
    for (const auto &[setting, unit, most] : limits)
      if (const Field *field = place.find(setting); field && field->value() > most)
        report(field->place.origin(), "{} gives {} {}, but {} has at most {}", field->where,
               field->value(), unit, gpu->name, most);
  }

  void checkLaunchState(const FunctionLayout &place) {
    const Field *rsrc2 = place.find(Setting::Rsrc2);
    if (!rsrc2)
      return;
    uint64_t scratch = place.value(Setting::Scratch).value_or(0);
    if (scratch != 0 && (rsrc2->value() & 1) == 0)
      report(rsrc2->place.origin(),
             "COMPUTE_PGM_RSRC2 leaves scratch off, but the kernel has {} bytes of it", scratch);
    // The sizes of what the low bits of the code properties ask for, in SGPRs.
    constexpr unsigned sizes[] = {4, 2, 2, 2, 2, 2, 1};
    uint64_t properties = place.value(Setting::CodeProperties).value_or(0);
    unsigned asked = 0;
    for (unsigned bit = 0; bit < std::size(sizes); ++bit)
      asked += properties >> bit & 1 ? sizes[bit] : 0;
    if (uint64_t given = gpu ? gpu->userSgprs(rsrc2->value()) : asked; given < asked)
      report(rsrc2->place.origin(),
             "COMPUTE_PGM_RSRC2 gives {} user SGPRs, but the code properties ask for {}", given,
             asked);
  }

  void checkPlacement(const model::Function &function, const FunctionLayout &place) {
    if (!layout.object || !function.kernel)
      return;
    if (function.address % 256 != 0)
      report(function.code.origin(), "the kernel starts at {:#x}, which is no multiple of 256",
             function.address);
    const elf::File &object = *layout.object;
    if (place.descriptor.empty() || object.header().type == ET_REL)
      return;
    uint64_t at = place.descriptor.origin() - object.bytes().origin();
    for (const elf::Section &section : object.sections()) {
      if (!section.allocated() || at - section.offset >= section.fileSize())
        continue;
      uint64_t entry = section.address + at - section.offset +
                       place.descriptor.u64(entryOffsetAt, "an entry offset");
      if (entry != function.address)
        report(place.descriptor.origin() + entryOffsetAt,
               "the kernel descriptor leads to {:#x}, but the code is at {:#x}", entry,
               function.address);
    }
  }

  void checkCalImage(const Bytes &bytes) {
    CalImage image(bytes, {});
    const elf::File &file = image.file();
    for (const elf::Segment &segment : file.segments()) {
      if (segment.type != cal::directorySegment)
        continue;
      for (uint64_t at = segment.offset; at + cal::entryBytes <= segment.offset + segment.fileSize;
           at += cal::entryBytes)
        if (!bytes.holds(bytes.u32(at + cal::entryOffsetAt, "an offset"),
                         bytes.u32(at + cal::entrySizeAt, "a size")))
          report(bytes.origin() + at + cal::entrySizeAt,
                 "the CAL directory's entry runs past the image's {} bytes", bytes.size());
    }
    checkSections(file);
    auto device =
        std::ranges::find(catalystDevices(), image.machine(), &CatalystDevice::calMachine);
    if (gpu && device != catalystDevices().end() && device->calMachine != 0 &&
        findGpu(device->arch)->generation != gpu->generation)
      report(bytes.origin(), "the CAL image is for {}, but the file is for {}", device->name,
             gpu->name);
  }

  void checkSections(const elf::File &file) {
    auto recordOf = [&](elf::Field table, elf::RecordSize size, uint64_t index) {
      return file.bytes().origin() + file.headerField(table) + index * size(file.header().is64);
    };
    for (const elf::Segment &segment : file.segments())
      if (!file.bytes().holds(segment.offset, segment.fileSize))
        report(recordOf(elf::headerField::segmentTable, elf::segmentField::recordSize,
                        &segment - file.segments().data()),
               "a segment of {} bytes at {:#x} runs past the end of the file", segment.fileSize,
               segment.offset);
    if (file.recovered())
      return;
    std::vector<elf::Section> sections = file.sections();
    std::erase_if(sections, [](const elf::Section &each) { return each.fileSize() == 0; });
    std::ranges::sort(sections, {}, &elf::Section::offset);
    for (size_t index = 0; index < sections.size(); ++index) {
      const elf::Section &section = sections[index];
      uint64_t record =
          recordOf(elf::headerField::sectionTable, elf::sectionField::recordSize, section.index);
      if (index + 1 < sections.size() && section.size > sections[index + 1].offset - section.offset)
        report(record, "section {} runs into section {}", section.name, sections[index + 1].name);
      if (file.header().type == ET_DYN && section.allocated() && !isLoaded(file, section))
        report(record, "no segment loads all of section {} at its address", section.name);
    }
  }

  static bool isLoaded(const elf::File &file, const elf::Section &section) {
    return std::ranges::any_of(file.segments(), [&](const elf::Segment &segment) {
      return segment.type == PT_LOAD && section.offset >= segment.offset &&
             section.offset + section.size <= segment.offset + segment.fileSize &&
             section.address - section.offset == segment.address - segment.offset;
    });
  }

  void checkObject(const elf::File &object) {
    checkSections(object);
    HsaMetadata metadata(object, {});
    std::set<std::string_view> symbols;
    for (const elf::Symbol &symbol : object.symbols())
      symbols.insert(symbol.name);
    uint64_t notesAt = metadata.parts().empty() ? 0 : metadata.parts().front().load().origin();
    for (const std::string &kernel : metadata.kernelNames())
      if (!symbols.contains(kernel) && !symbols.contains(kernel + ".kd"))
        report(notesAt, "the metadata describes kernel {}, but no symbol has that name", kernel);

    std::string_view target = metadata.target();
    size_t processor = target.find("-gfx");
    const Gpu *named =
        processor == std::string_view::npos
            ? nullptr
            : findGpu(target.substr(processor + 1, target.find('+') - processor - 1));
    if (named && gpu && named != gpu)
      report(object.bytes().origin() + elf::headerField::flags.at(object.header().is64),
             "the file is marked for {}, but its notes say {}", gpu->name, named->name);
  }

  void checkGallium() {
    GalliumFile file(module.bytes);
    uint32_t size = file.sizes.u32(8, "a size");
    if (file.sizes.u32(0, "a size") != size || file.sizes.u32(4, "a size") != size + 4)
      report(file.sizes.origin(), "the three sizes of the ELF file disagree");
    std::map<std::string_view, uint64_t> values;
    for (const elf::Symbol &symbol : layout.object->symbols())
      values[symbol.name] = symbol.value;
    for (const GalliumFile::Kernel &kernel : file.kernels) {
      name = kernel.name;
      uint32_t offset = kernel.offset.u32(0, "an offset");
      if (auto symbol = values.find(kernel.name);
          symbol != values.end() && symbol->second != offset)
        report(kernel.offset.origin(), "the kernel table says {:#x}, but the symbol is at {:#x}",
               offset, symbol->second);
    }
  }

  const model::Module &module;
  const Layout &layout;
  const Gpu *gpu;
  std::string name; ///< Of the function being checked.
  std::vector<model::Problem> problems;
};

} // namespace

std::vector<model::Problem> checkContainer(const model::Module &module) {
  const Layout *layout = Layout::of(module);
  if (!layout || module.isa != model::Isa::Amdgcn)
    return {};
  return Checker(module, *layout).run();
}

} // namespace kloupe::formats::amd
