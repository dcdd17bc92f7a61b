// The functions of a linked ELF file that no symbol describes.
#include "formats/arch.h"
#include "formats/host/readers.h"

#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugFrame.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <map>
#include <mutex>

namespace kloupe::formats::host {
namespace {

const llvm::Target &targetOf(const llvm::Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
  });
  std::string problem;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    fail("{}", problem);
  return *target;
}

const Section *sectionNamed(const Image &image, std::string_view name) {
  auto found = std::ranges::find(image.sections, name, &Section::name);
  return found == image.sections.end() ? nullptr : &*found;
}

} // namespace

void addElfUnwindTable(Image &image, bool wide, bool littleEndian) {
  const Section *section = sectionNamed(image, ".eh_frame");
  if (!section)
    return;
  llvm::DWARFDebugFrame table(llvm::Triple(hostTriple(image.isa)).getArch(), true,
                              section->address);
  // The entries before a bad one still count, and the code after it is listed without their help.
  llvm::consumeError(
      table.parse(llvm::DWARFDataExtractor(section->data.text(), littleEndian, wide ? 8 : 4)));
  for (const llvm::dwarf::FrameEntry &entry : table) {
    const auto *frame = llvm::dyn_cast<llvm::dwarf::FDE>(&entry);
    std::optional<Place> place = frame ? image.placeOf(frame->getInitialLocation()) : std::nullopt;
    // One entry covers all the stubs of a PLT.
    if (place && !image.sections[place->section].name.starts_with(".plt"))
      image.unwound.push_back({*place, frame->getAddressRange()});
  }
}

void addElfStubs(Image &image) {
  std::map<uint64_t, std::string_view> slots;
  for (const Symbol &symbol : image.symbols)
    if (symbol.kind == Symbol::Kind::Slot)
      slots[symbol.place.address] = symbol.name;
  const Section *got = sectionNamed(image, ".got.plt");
  got = got ? got : sectionNamed(image, ".got");
  if (slots.empty() || !got)
    return;

  llvm::Triple triple(hostTriple(image.isa));
  const llvm::Target &target = targetOf(triple);
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(target.createMCSubtargetInfo(triple, "", ""));
  std::unique_ptr<llvm::MCInstrAnalysis> analysis(target.createMCInstrAnalysis(nullptr));
  for (uint32_t index = 0; index < image.sections.size(); ++index) {
    const Section &section = image.sections[index];
    if (!section.code || !section.name.starts_with(".plt"))
      continue;
    image.symbols.push_back({section.name, {index, section.address}, 0, Symbol::Kind::Label});
    llvm::ArrayRef<uint8_t> code(section.data.data(), section.data.size());
    for (auto [stub, slot] : analysis->findPltEntries(section.address, code, *subtarget)) {
      // LLVM sets bit 32 of an i386 slot that is relative to the GOT.
      if (image.isa == model::Isa::X86 && slot >> 32)
        slot = static_cast<uint32_t>(got->address + slot);
      // On x86 it finds the jump, which may follow an endbr and a prefix.
      uint64_t start = image.isa == model::Isa::AArch64 ? stub : stub & ~uint64_t{7};
      if (auto found = slots.find(slot); found != slots.end())
        image.symbols.push_back({found->second, {index, start}, 0, Symbol::Kind::Stub});
    }
  }
}

} // namespace kloupe::formats::host
