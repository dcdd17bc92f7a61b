// The probes of ELF, PE, COFF and Mach-O, and the step from an Image to the common model.
#include "formats/host/formats.h"

#include "formats/host/dwarf.h"
#include "formats/host/elf.h"
#include "formats/host/pe.h"
#include "formats/host/readers.h"

#include <llvm/BinaryFormat/Magic.h>

namespace kloupe::formats::host {
namespace {

using Evidence = std::optional<std::string>;

Evidence probeElf(const Bytes &bytes) {
  if (!bytes.startsWith("\177ELF"))
    return std::nullopt;
  try {
    ElfHeaders headers = readElfHeaders(bytes);
    return fmt::format("ELF magic, EI_CLASS {}, e_type {}, e_machine {} ({})", headers.wide ? 2 : 1,
                       headers.type, headers.machine, headers.machineName());
  } catch (const Error &) {
    return "ELF magic";
  }
}

Evidence probePe(const Bytes &bytes) {
  std::optional<uint32_t> signature = findPeSignature(bytes);
  bool magic = bytes.startsWith("MZ") && bytes.size() >= 64;
  if (!signature || !bytes.holds(*signature, 26))
    return magic ? Evidence("MZ at offset 0") : std::nullopt;
  uint16_t machine = bytes.u16(uint64_t{*signature} + 4, "Machine");
  return fmt::format("{}PE signature at e_lfanew {:#x}, Machine {:#x} ({}), Magic {:#x}",
                     magic ? "MZ at offset 0, " : "", *signature, machine, coffMachineName(machine),
                     bytes.u16(uint64_t{*signature} + 24, "Magic"));
}

Evidence probeCoff(const Bytes &bytes) {
  if (bytes.size() < 20 || llvm::identify_magic(bytes.text()) != llvm::file_magic::coff_object)
    return std::nullopt;
  if (bytes.u32(0, "Machine") == 0xffff0000)
    return "the header and class ID of a /bigobj file";
  // The machine is the only magic number, so the rest of the header must make sense too.
  uint16_t machine = bytes.u16(0, "Machine");
  uint64_t sections = bytes.u16(2, "NumberOfSections");
  if (coffMachineName(machine).starts_with("machine") || sections == 0 ||
      !bytes.holds(20, sections * 40) || bytes.u16(16, "SizeOfOptionalHeader") != 0)
    return std::nullopt;
  return fmt::format("Machine {:#x} ({}) at offset 0, no optional header", machine,
                     coffMachineName(machine));
}

Evidence probeMachO(const Bytes &bytes) {
  if (bytes.size() < 28)
    return std::nullopt;
  uint32_t magic = bytes.u32(0, "the magic number");
  if ((magic | 1) != 0xfeedfacf)
    return std::nullopt;
  return fmt::format("magic {:#x}, cputype {:#x}, filetype {}", magic, bytes.u32(4, "cputype"),
                     bytes.u32(12, "filetype"));
}

void fill(Image &image, Depth depth, model::Properties &facts) {
  if (probeElf(image.bytes))
    readElf(image, depth, facts);
  else if (probeMachO(image.bytes))
    readMachO(image, depth, facts);
  else if (probePe(image.bytes) || probeCoff(image.bytes))
    readCoff(image, depth, facts);
  else
    fail("this is not an ELF, PE, COFF or Mach-O file");
  if (depth == Depth::Symbols)
    findFunctions(image);
}

void offerSections(const Image &image, Contents &contents) {
  constexpr std::string_view bundled = "__CLANG_OFFLOAD_BUNDLE__";
  // No container is smaller than this.
  constexpr uint64_t smallest = 16;
  for (const Section &section : image.sections) {
    if (!section.searchable || section.data.size() < smallest)
      continue;
    // A bundled object has one section for each target, which holds the code with no wrapper.
    bool isEntry = section.name.starts_with(bundled);
    std::string name(section.name.substr(isEntry ? bundled.size() : 0, 256));
    contents.parts.push_back(model::Part::of(name, section.data));
    contents.parts.back().searchOnly = !isEntry;
  }
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  auto image = std::make_shared<Image>(bytes);
  try {
    fill(*image, options.brief ? Depth::Sections : Depth::Symbols, contents.properties);
  } catch (const Error &) {
    offerSections(*image, contents);
    throw;
  }
  offerSections(*image, contents);
  contents.properties.push_back({"symbols", image->stripped ? "stripped" : "present"});
  if (image->hasDwarf)
    contents.properties.push_back({"debug information", "DWARF"});

  model::Module &module = contents.module.emplace();
  module.format = image->format;
  module.isa = image->isa;
  module.arch = image->arch;
  module.bytes = bytes;
  module.detail = image;
  module.functions.reserve(image->functions.size());
  for (const Extent &extent : image->functions)
    module.functions.push_back(image->function(extent));
  if (options.lines && image->hasDwarf)
    addDwarfLines(bytes, module, options.diagnostics, options.wantsFunction);
}

Evidence probeImport(const Bytes &bytes) {
  if (bytes.size() < 20 || bytes.u32(0, "the signature") != 0xffff0000 ||
      bytes.u16(4, "Version") != 0 || bytes.u32(12, "SizeOfData") != bytes.size() - 20)
    return std::nullopt;
  return "Sig1 0, Sig2 0xffff, Version 0";
}

void readImport(const Bytes &bytes, const ReadOptions &, Contents &contents) {
  std::string symbol(bytes.cString(20, "the symbol's name"));
  contents.properties.push_back({"symbol", symbol});
  contents.properties.push_back(
      {"from", std::string(bytes.cString(21 + symbol.size(), "the DLL's name"))});
}

Evidence probePdb(const Bytes &bytes) {
  return bytes.startsWith("Microsoft C/C++ MSF 7.00\r\n") ? Evidence("the MSF 7.00 signature")
                                                          : std::nullopt;
}

} // namespace

std::shared_ptr<const Image> readImage(const Bytes &bytes, Depth depth) {
  auto image = std::make_shared<Image>(bytes);
  model::Properties unused;
  fill(*image, depth, unused);
  return image;
}

const Format elfFormat{"elf", "ELF file", probeElf, read};
const Format peFormat{"pe", "Windows PE image", probePe, read};
const Format coffFormat{"coff", "COFF object file", probeCoff, read};
const Format machOFormat{"mach-o", "Mach-O file", probeMachO, read};
const Format importFormat{"coff-import", "Member of an import library", probeImport, readImport};
const Format pdbFormat{"pdb", "Microsoft program database", probePdb};

} // namespace kloupe::formats::host
