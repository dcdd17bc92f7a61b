// What Linux and its dynamic loader need of an ELF program or library, on this machine.
#include "formats/host/elf.h"
#include "hostcode/loader/rules.h"
#include "support/files.h"
#include "support/paths.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace kloupe::hostcode {
namespace {

namespace elf = llvm::ELF;
using formats::elf::Segment;
using formats::host::ElfHeaders;

constexpr uint64_t page = 4096;

class ElfRules {
public:
  ElfRules(const Bytes &bytes, Verdict &result)
      : file(bytes), headers(formats::host::readElfHeaders(bytes)), verdict(result) {}

  void check() {
    if (headers.type == elf::ET_CORE || (headers.type == elf::ET_REL && headers.segmentCount == 0))
      return;
    if (headers.type != elf::ET_EXEC && headers.type != elf::ET_DYN)
      verdict.reject("elf-type", {"e_type", 16, headers.type},
                     "only 2 (ET_EXEC) and 3 (ET_DYN) are loaded", "link the file again");
    checkMachine();
    if (!checkTable())
      return;
    const Segment *previous = nullptr;
    for (const Segment &segment : headers.segments) {
      if (segment.type == elf::PT_INTERP)
        checkInterpreter(segment);
      else if (segment.type == elf::PT_LOAD)
        checkLoad(segment, std::exchange(previous, &segment));
    }
    if (previous)
      checkAddresses();
    else
      verdict.reject("elf-segment", count(), "none of the segments is PT_LOAD",
                     "add one that maps the code");
  }

private:
  Field count() const { return {"e_phnum", headers.wide ? 56U : 44U, headers.segmentCount}; }
  size_t indexOf(const Segment &segment) const { return &segment - headers.segments.data(); }

  void reject(const Segment &segment, std::string_view name, uint64_t value, std::string_view why,
              std::string_view fix) {
    Field field{name, headers.segmentTable + indexOf(segment) * headers.segmentEntrySize, value};
    verdict.reject("elf-segment", field, why, fix, fmt::format("segment {}", indexOf(segment)));
  }

  void checkMachine() {
    ElfHeaders own = formats::host::readElfHeaders(readFile(programPath()));
    Field machine{"e_machine", 18, headers.machine};
    bool isOlderMode = own.machine == elf::EM_X86_64 && headers.machine == elf::EM_386;
    if (headers.machine != own.machine && !isOlderMode)
      verdict.reject("wrong-machine", machine,
                     fmt::format("that is {} and this machine is {} ({:#x})", headers.machineName(),
                                 own.machineName(), own.machine),
                     "build it for this machine, or use an emulator");
    else if (headers.wide == isOlderMode)
      verdict.reject("wrong-machine", {"EI_CLASS", elf::EI_CLASS, headers.wide ? 2U : 1U},
                     fmt::format("e_machine says {}, whose programs are {}-bit",
                                 headers.machineName(), isOlderMode ? 32 : 64),
                     "correct one of the two");
  }

  bool checkTable() {
    uint64_t entrySize = headers.wide ? sizeof(elf::Elf64_Phdr) : sizeof(elf::Elf32_Phdr);
    if (headers.segmentCount == 0)
      verdict.reject("elf-segment", count(), "a loader reads only segments, not sections",
                     "add program headers");
    else if (headers.segmentEntrySize != entrySize)
      verdict.reject("elf-segment", {"e_phentsize", count().offset - 2, headers.segmentEntrySize},
                     "a program header has another size",
                     fmt::format("set it to {:#x}", entrySize));
    else if (headers.segments.empty())
      verdict.reject(
          "elf-segment", {"e_phoff", headers.wide ? 32U : 28U, headers.segmentTable},
          fmt::format("{} segment headers from there do not fit in the file", headers.segmentCount),
          "correct it or e_phnum");
    return !headers.segments.empty();
  }

  void checkInterpreter(const Segment &segment) {
    const std::optional<std::string> &text = headers.interpreter;
    if (!text || text->size() < 2 || text->size() > page || text->back() != '\0')
      return reject(segment, "p_filesz", segment.fileSize,
                    "PT_INTERP must hold a path that ends in a NUL, inside the file",
                    "count the NUL in its size");
    std::string path = text->substr(0, text->find('\0'));
    std::string why = whyNotRunnable(path);
    if (why.empty()) {
      Bytes loader = readFile(path);
      if (!loader.startsWith("\177ELF") ||
          formats::host::readElfHeaders(loader).wide != headers.wide)
        why = "is not an ELF file of the same class";
    }
    if (!why.empty())
      verdict.problems.push_back(
          {"missing-interpreter", "", segment.offset,
           fmt::format("PT_INTERP names the interpreter {}, which {}; install it, or link with "
                       "--dynamic-linker or -static",
                       path, why)});
  }

  void checkLoad(const Segment &segment, const Segment *previous) {
    uint64_t space = uint64_t{1} << (headers.wide ? 47 : 32);
    if (segment.fileSize > segment.memorySize)
      reject(segment, "p_filesz", segment.fileSize,
             fmt::format("it may not exceed p_memsz ({:#x})", segment.memorySize), "raise p_memsz");
    else if (segment.fileSize > 0 && !file.holds(segment.offset, segment.fileSize))
      reject(segment, "p_filesz", segment.fileSize,
             fmt::format("from p_offset {:#x} that runs past the end of the file ({:#x})",
                         segment.offset, file.size()),
             "the file is cut short, or these fields are wrong");
    if (segment.fileSize > 0 && (segment.address - segment.offset) % page != 0)
      reject(segment, "p_vaddr", segment.address,
             fmt::format("it must equal p_offset ({:#x}) modulo the page size", segment.offset),
             "pad the file or move the segment");
    if (segment.alignment > 1 && !std::has_single_bit(segment.alignment))
      reject(segment, "p_align", segment.alignment, "it must be a power of two",
             "set it to 0x1000");
    if (segment.address >= space || segment.memorySize > space - segment.address)
      reject(
          segment, "p_vaddr", segment.address,
          fmt::format("with p_memsz {:#x} it leaves a process's address space", segment.memorySize),
          "lower them");
    else if (headers.type == elf::ET_EXEC && segment.address < page)
      reject(segment, "p_vaddr", segment.address, "Linux maps nothing in the first page",
             "link at 0x400000");
    else if (previous && segment.address < previous->address + previous->memorySize)
      reject(segment, "p_vaddr", segment.address,
             fmt::format("it overlaps or precedes segment {}, which ends at {:#x}",
                         indexOf(*previous), previous->address + previous->memorySize),
             "sort the PT_LOAD segments by address, with no overlap");
  }

  const Segment *loadedAt(uint64_t address) const {
    auto found = std::ranges::find_if(headers.segments, [&](const Segment &segment) {
      return segment.type == elf::PT_LOAD && address - segment.address < segment.memorySize;
    });
    return found == headers.segments.end() ? nullptr : &*found;
  }

  void checkAddresses() {
    for (const Segment &segment : headers.segments)
      if (segment.type == elf::PT_DYNAMIC && !loadedAt(segment.address))
        reject(segment, "p_vaddr", segment.address, "PT_DYNAMIC must lie inside a PT_LOAD segment",
               "map it");
    if (headers.type == elf::ET_DYN && !headers.interpreter)
      return;
    const Segment *segment = loadedAt(headers.entry);
    Field entry{"e_entry", 24, headers.entry};
    if (!segment)
      verdict.reject("elf-entry", entry, "the entry point is in no PT_LOAD segment",
                     "set it to the address of _start");
    else if (!(segment->flags & elf::PF_X) && (headers.entry != 0 || headers.type == elf::ET_EXEC))
      verdict.reject(
          "elf-entry", entry,
          fmt::format("the entry point lies in segment {}, whose p_flags are not executable",
                      indexOf(*segment)),
          "move it, or add PF_X");
  }

  const Bytes &file;
  ElfHeaders headers;
  Verdict &verdict;
};

} // namespace

void checkElf(const Bytes &file, Verdict &verdict) { ElfRules(file, verdict).check(); }

} // namespace kloupe::hostcode
