// A new HSA code object of version 5, laid out as a linker would: a read-only segment with the
// metadata, symbols and descriptors, a segment of code, and one for the dynamic section.
#include "assemble/container/container.h"
#include "assemble/container/elf_writer.h"
#include "assemble/container/new_kernel.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/BinaryFormat/MsgPackWriter.h>

#include <deque>

namespace kloupe::assemble::container {
namespace {

using namespace llvm::ELF;
using amd::Setting;
using formats::roundUp;

constexpr uint64_t pageSize = 4096, codeAlignment = 256;
constexpr uint32_t wave32Property = 1U << 10;

enum SectionNumber : uint32_t {
  Note = 1,
  Dynsym,
  Hash,
  Dynstr,
  Rodata,
  Text,
  Dynamic,
  Symtab,
  Strtab
};

struct ArgumentPlace {
  uint64_t offset, size;
};

std::vector<ArgumentPlace> placeArguments(const NewKernel &kernel) {
  std::vector<ArgumentPlace> places;
  uint64_t end = 0;
  for (const NewArgument &argument : kernel.arguments) {
    uint64_t size = argument.space.empty() ? argument.valueSize : argument.space == "local" ? 4 : 8;
    places.push_back({roundUp(end, size), size});
    end = places.back().offset + size;
  }
  return places;
}

/// Unless told otherwise, a kernel starts with the address of its arguments in s[0:1] and its
/// group's number after that.
void setDefaults(NewKernel &kernel, const amd::Gpu &gpu) {
  constexpr uint32_t argumentPointer = 1U << 3, twoUserSgprs = 2U << 1, groupIdX = 1U << 7;
  constexpr uint32_t dx10Clamp = 1U << 21, processorMode = 1U << 29, orderedMemory = 1U << 30;
  std::map<Setting, uint64_t> &values = kernel.resources.values;
  kernel.setDefault(Setting::CodeProperties,
                    argumentPointer | (gpu.generation >= 10 ? wave32Property : 0));
  uint64_t &properties = values[Setting::CodeProperties];
  properties &= 0x7f | wave32Property; // A kernel header has other things in the other bits.
  if (kernel.waveSize)
    properties = (properties & ~wave32Property) | (kernel.waveSize == 32U ? wave32Property : 0);
  kernel.waveSize = properties & wave32Property ? 32 : 64;
  kernel.setDefault(Setting::Rsrc1, (gpu.generation < 12 ? dx10Clamp : 0) |
                                        (gpu.generation >= 10 ? processorMode | orderedMemory : 0));
  kernel.setDefault(Setting::Rsrc2,
                    (kernel.value(Setting::Scratch) != 0) | twoUserSgprs | groupIdX);
  values[Setting::Rsrc2] &= ~(uint64_t{0x1ff} << 15); // The runtime fills in the LDS blocks.
  kernel.setDefault(Setting::FloatMode, 0xf0);
  kernel.setDefault(Setting::IeeeMode, 1);
  std::vector<ArgumentPlace> places = placeArguments(kernel);
  kernel.setDefault(Setting::ArgumentBytes,
                    places.empty() ? 0 : places.back().offset + places.back().size);
}

class MetadataWriter {
public:
  std::string write(const std::vector<NewKernel> &kernels, const amd::Gpu &gpu) {
    writer.writeMapSize(3);
    key("amdhsa.kernels");
    writer.writeArraySize(
        std::ranges::count_if(kernels, [](const NewKernel &each) { return each.source.kernel; }));
    for (const NewKernel &kernel : kernels)
      if (kernel.source.kernel)
        writeKernel(kernel);
    text("amdhsa.target", fmt::format("amdgcn-amd-amdhsa--{}", gpu.name));
    numbers("amdhsa.version", {1, 2});
    return bytes;
  }

private:
  void key(llvm::StringRef name) { writer.write(name); }
  void text(llvm::StringRef name, const std::string &value) {
    key(name);
    writer.write(llvm::StringRef(value));
  }
  void number(llvm::StringRef name, uint64_t value) {
    key(name);
    writer.write(value);
  }
  void numbers(llvm::StringRef name, const std::vector<uint64_t> &values) {
    key(name);
    writer.writeArraySize(values.size());
    for (uint64_t value : values)
      writer.write(value);
  }

  void writeArgument(const NewArgument &argument, ArgumentPlace place) {
    bool local = argument.space == "local";
    writer.writeMapSize(5 + !argument.space.empty() + local);
    text(".name", argument.name);
    text(".type_name", argument.type);
    number(".offset", place.offset);
    number(".size", place.size);
    text(".value_kind", argument.space.empty() ? "by_value"
                        : local                ? "dynamic_shared_pointer"
                                               : "global_buffer");
    if (!argument.space.empty())
      text(".address_space", argument.space);
    if (local)
      number(".pointee_align", argument.valueSize);
  }

  void writeKernel(const NewKernel &kernel) {
    std::vector<ArgumentPlace> places = placeArguments(kernel);
    bool hasAgprs = kernel.value(Setting::Agprs) != 0;
    writer.writeMapSize(11 + hasAgprs + kernel.groupSize.has_value());
    text(".name", kernel.source.name);
    text(".symbol", kernel.source.name + ".kd");
    key(".args");
    writer.writeArraySize(places.size());
    uint64_t alignment = 8;
    for (size_t index = 0; index < places.size(); ++index) {
      writeArgument(kernel.arguments[index], places[index]);
      alignment = std::max(alignment, places[index].size);
    }
    number(".kernarg_segment_size", kernel.value(Setting::ArgumentBytes));
    number(".kernarg_segment_align", alignment);
    number(".group_segment_fixed_size", kernel.value(Setting::Lds));
    number(".private_segment_fixed_size", kernel.value(Setting::Scratch));
    number(".wavefront_size", *kernel.waveSize);
    number(".sgpr_count", kernel.value(Setting::Sgprs));
    number(".vgpr_count", kernel.value(Setting::Vgprs));
    if (hasAgprs)
      number(".agpr_count", kernel.value(Setting::Agprs));
    auto [x, y, z] = kernel.groupSize.value_or(std::array<uint32_t, 3>{256, 1, 1});
    number(".max_flat_workgroup_size", uint64_t{x} * y * z);
    if (kernel.groupSize)
      numbers(".reqd_workgroup_size", {x, y, z});
  }

  std::string bytes;
  llvm::raw_string_ostream stream{bytes};
  llvm::msgpack::Writer writer{stream};
};

/// One bucket, whose chain runs through every symbol.
std::string hashTable(uint32_t symbols) {
  std::string table;
  for (uint32_t word : {1U, symbols + 1, symbols, 0U})
    append(table, 4, word);
  for (uint32_t index = 0; index < symbols; ++index)
    append(table, 4, index);
  return table;
}

uint32_t elfFlags(const amd::Gpu &gpu) {
  bool xnack = gpu.generation == 9 || gpu.name == "gfx801" || gpu.name == "gfx810" ||
               gpu.name.starts_with("gfx101");
  bool sramEcc = gpu.name == "gfx906" || gpu.name == "gfx908" || gpu.unifiedRegisters();
  return gpu.elfMachine | (xnack ? uint32_t{EF_AMDGPU_FEATURE_XNACK_ANY_V4} : 0) |
         (sramEcc ? uint32_t{EF_AMDGPU_FEATURE_SRAMECC_ANY_V4} : 0);
}

class HsaWriter {
public:
  HsaWriter(const std::vector<NewKernel> &list, const amd::Gpu &device)
      : kernels(list), gpu(device) {}

  std::string write() {
    addCode();
    addSections();
    // The tables have their final sizes at once, and their contents once all has an address.
    fillTables();
    place();
    for (elf::Symbol &symbol : symbols)
      symbol.value += section(symbol.section).header.address;
    for (size_t index = 0; index < symbols.size(); ++index)
      if (symbols[index].section == Rodata)
        store(section(Rodata).contents,
              symbols[index].value - section(Rodata).header.address + amd::entryOffsetAt, 8,
              symbols[index - 1].value - symbols[index].value);
    fillTables();
    return file.write();
  }

private:
  NewSection &section(uint32_t number) { return file.sections[number - 1]; }

  void pad(uint64_t size, uint32_t word) {
    code.resize(roundUp(code.size(), 4));
    while (code.size() < size)
      append(code, 4, word);
  }

  void addCode() {
    constexpr uint32_t nop = 0xbf800000, codeEnd = 0xbf9f0000;
    for (const NewKernel &kernel : kernels) {
      pad(roundUp(code.size(), codeAlignment), nop);
      symbols.push_back({kernel.source.name, code.size(), kernel.source.code.size(), STT_FUNC,
                         STB_GLOBAL, STV_PROTECTED, Text});
      code.append(kernel.source.code.begin(), kernel.source.code.end());
      if (!kernel.source.kernel)
        continue;
      uint64_t at = descriptors.size();
      symbols.push_back({names.emplace_back(kernel.source.name + ".kd"), at, amd::descriptorBytes,
                         STT_OBJECT, STB_GLOBAL, STV_PROTECTED, Rodata});
      descriptors.resize(at + amd::descriptorBytes);
      store(descriptors, at + 8, 4, kernel.value(Setting::ArgumentBytes));
      store(descriptors, at + 56, 2, kernel.value(Setting::CodeProperties));
    }
    // These GPUs fetch instructions ahead, past the end of the last kernel.
    if (gpu.generation >= 10 || gpu.unifiedRegisters())
      pad(roundUp(code.size(), 128) + 1024, gpu.generation >= 10 ? codeEnd : nop);
  }

  void addSections() {
    file.header = {true,   ELFOSABI_AMDGPU_HSA, ELFABIVERSION_AMDGPU_HSA_V5,
                   ET_DYN, EM_AMDGPU,           elfFlags(gpu)};
    if (gpu.name.ends_with("generic")) {
      file.header.abiVersion = ELFABIVERSION_AMDGPU_HSA_V6;
      file.header.flags |= 1U << EF_AMDGPU_GENERIC_VERSION_OFFSET;
    }
    auto add = [&](std::string_view name, uint32_t type, uint64_t flags, uint64_t alignment,
                   std::string contents = {}, uint32_t link = 0, uint64_t entrySize = 0) {
      bool symbolTable = type == SHT_DYNSYM || type == SHT_SYMTAB;
      file.sections.push_back({{.name = name,
                                .type = type,
                                .flags = flags,
                                .link = link,
                                .info = symbolTable,
                                .alignment = alignment,
                                .entrySize = entrySize},
                               std::move(contents)});
    };
    add(".note", SHT_NOTE, SHF_ALLOC, 4,
        noteRecord("AMDGPU", NT_AMDGPU_METADATA, MetadataWriter().write(kernels, gpu)));
    add(".dynsym", SHT_DYNSYM, SHF_ALLOC, 8, {}, Dynstr, 24);
    add(".hash", SHT_HASH, SHF_ALLOC, 4, hashTable(symbols.size()), Dynsym, 4);
    add(".dynstr", SHT_STRTAB, SHF_ALLOC, 1);
    add(".rodata", SHT_PROGBITS, SHF_ALLOC, amd::descriptorBytes, descriptors);
    add(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, codeAlignment, code);
    add(".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, 8, {}, Dynstr, 16);
    add(".symtab", SHT_SYMTAB, 0, 8, {}, Strtab, 24);
    add(".strtab", SHT_STRTAB, 0, 1);
    add(".shstrtab", SHT_STRTAB, 0, 1);
  }

  void fillTables() {
    StringTable strings;
    section(Dynsym).contents = section(Symtab).contents = symbolTable(symbols, strings, true);
    section(Dynstr).contents = section(Strtab).contents = strings.bytes();
    std::string &dynamic = section(Dynamic).contents = {};
    for (auto [tag, value] :
         {std::pair<uint64_t, uint64_t>{DT_SYMTAB, section(Dynsym).header.address},
          {DT_SYMENT, 24},
          {DT_STRTAB, section(Dynstr).header.address},
          {DT_STRSZ, strings.bytes().size()},
          {DT_HASH, section(Hash).header.address},
          {DT_NULL, 0}}) {
      append(dynamic, 8, tag);
      append(dynamic, 8, value);
    }
  }

  /// Each loaded segment starts one page further on in memory than the one before.
  void place() {
    file.segments.resize(5);
    file.layOut();
    for (uint32_t number = Note; number <= Dynamic; ++number)
      section(number).header.address =
          section(number).header.offset + (number > Rodata ? (number - Rodata) * pageSize : 0);
    auto segment = [&](uint32_t type, uint32_t flags, uint32_t number, uint64_t alignment) {
      const NewSection &only = section(number);
      return elf::Segment{type,
                          flags,
                          only.header.offset,
                          only.header.address,
                          only.contents.size(),
                          only.contents.size(),
                          alignment};
    };
    uint64_t readOnly = section(Rodata).header.offset + descriptors.size();
    file.segments = {{PT_LOAD, PF_R, 0, 0, readOnly, readOnly, pageSize},
                     segment(PT_LOAD, PF_R | PF_X, Text, pageSize),
                     segment(PT_LOAD, PF_R | PF_W, Dynamic, pageSize),
                     segment(PT_DYNAMIC, PF_R | PF_W, Dynamic, 8),
                     segment(PT_NOTE, PF_R, Note, 4)};
  }

  const std::vector<NewKernel> &kernels;
  const amd::Gpu &gpu;
  NewElf file;
  std::string code;
  std::string descriptors;
  std::deque<std::string> names;
  std::vector<elf::Symbol> symbols; ///< A descriptor's comes right after its kernel's.
};

} // namespace

std::vector<uint8_t> newHsa(const Program &program, const Diagnostics &diagnostics) {
  std::vector<NewKernel> kernels = newKernels(program, true, diagnostics);
  const amd::Gpu &gpu = *amd::findGpu(program.arch);
  for (NewKernel &kernel : kernels)
    setDefaults(kernel, gpu);
  return withResources(HsaWriter(kernels, gpu).write(), kernels, diagnostics);
}

} // namespace kloupe::assemble::container
