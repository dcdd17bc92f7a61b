// LLVM's DWARF reader walks an object file through interfaces that cannot return an error, so they
// end the process or read out of bounds instead. What they take for granted is checked here.
#include "formats/budget.h"
#include "formats/host/dwarf.h"
#include "formats/host/readers.h"

#include <llvm/Object/COFF.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/LEB128.h>

namespace kloupe::formats::host {
namespace {

using namespace llvm::object;

/// The memory is set aside before the data is looked at.
void checkPackedSizes(const ObjectFile &object) {
  constexpr std::string_view what = "a compressed section";
  uint64_t total = 0;
  for (const SectionRef &section : object.sections())
    if (section.isCompressed()) {
      auto packed = Decompressor::create("", take(section.getContents(), what),
                                         object.isLittleEndian(), object.getBytesInAddress() == 8);
      total = llvm::SaturatingAdd(total, take(std::move(packed), what).getDecompressedSize());
    }
  if (uint64_t limit = ReadingBudget::shareOf(object.getData().size()); total > limit)
    fail("the compressed sections claim to unpack to {} bytes, and the limit for a file of this "
         "size is {}",
         total, limit);
}

void checkCoff(const COFFObjectFile &object) {
  for (const SectionRef &section : object.sections())
    if (const coff_section *header = object.getCOFFSection(section);
        header->NumberOfRelocations != 0 && header->VirtualAddress != 0)
      fail("section {} has relocations, so its address must be 0", section.getIndex() + 1);
}

template <typename Types>
void checkRelocations(const ELFFile<Types> &file, const typename Types::Shdr &table) {
  constexpr std::string_view what = "relocations";
  const auto *symbols = take(file.getSection(table.sh_link), what);
  size_t count = table.sh_link == 0 ? 0 : take(file.symbols(symbols), what).size();
  auto checkSymbol = [&](uint32_t index) {
    if (index != 0 && index >= count)
      fail("a relocation names symbol {}, which does not exist", index);
  };
  auto checkAll = [&](const auto &entries) {
    for (const auto &entry : entries)
      checkSymbol(entry.getSymbol(file.isMips64EL()));
  };
  if (table.sh_type == llvm::ELF::SHT_REL)
    return checkAll(take(file.rels(table), what));
  if (table.sh_type == llvm::ELF::SHT_RELA)
    return checkAll(take(file.relas(table), what));
  // The compact form starts with eight times its count, and an entry takes at least a byte.
  llvm::ArrayRef<uint8_t> data = take(file.getSectionContents(table), what);
  if (llvm::decodeULEB128(data.begin(), nullptr, data.end()) / 8 > data.size())
    fail("compact relocations claim more entries than their {} bytes can hold", data.size());
  auto [withoutAddends, withAddends] = take(file.crels(table), what);
  checkAll(withoutAddends);
  checkAll(withAddends);
}

template <typename Types> void checkElf(const ObjectFile &object) {
  const auto *elf = llvm::dyn_cast<ELFObjectFile<Types>>(&object);
  if (!elf)
    return;
  for (const auto &header : take(elf->getELFFile().sections(), "the section table"))
    if (header.sh_type == llvm::ELF::SHT_REL || header.sh_type == llvm::ELF::SHT_RELA ||
        header.sh_type == llvm::ELF::SHT_CREL)
      checkRelocations(elf->getELFFile(), header);
}

} // namespace

void checkDwarfInput(const Bytes &file) {
  auto object = take(ObjectFile::createObjectFile(bufferOf(file)), "the headers");
  checkPackedSizes(*object);
  if (const auto *coff = llvm::dyn_cast<COFFObjectFile>(object.get()))
    checkCoff(*coff);
  checkElf<ELF32LE>(*object);
  checkElf<ELF32BE>(*object);
  checkElf<ELF64LE>(*object);
  checkElf<ELF64BE>(*object);
}

} // namespace kloupe::formats::host
