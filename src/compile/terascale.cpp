// Before each function, the back end writes the values of the registers that a driver must set
// into the section .AMDGPU.config.
#include "compile/terascale.h"

#include "formats/elf.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace kloupe::compile {

model::Module readTeraScaleObject(const Bytes &object) {
  constexpr uint64_t configBytes = 24, resourcesValue = 4, ldsWordsValue = 20;
  const formats::elf::File file(object);
  const formats::elf::Section *config = file.section(".AMDGPU.config");
  const formats::elf::Section *text = file.section(".text");
  model::Module module{.isa = model::Isa::TeraScale, .bytes = object};
  if (config == nullptr || text == nullptr)
    return module;

  std::vector<formats::elf::Symbol> symbols = file.symbols();
  std::erase_if(symbols, [](const formats::elf::Symbol &symbol) {
    return symbol.type != llvm::ELF::STT_FUNC || symbol.binding != llvm::ELF::STB_GLOBAL;
  });
  std::ranges::sort(symbols, {}, &formats::elf::Symbol::value);
  for (const formats::elf::Symbol &symbol : symbols) {
    const Bytes settings = file.contents(*config).slice(module.functions.size() * configBytes,
                                                        configBytes, "a kernel's settings");
    module.functions.push_back(
        {.name = std::string(symbol.name),
         .kernel = true,
         .address = symbol.value,
         .code = file.contents(*text).slice(symbol.value, symbol.size, "a kernel"),
         .resources = {.registers = settings.u8(resourcesValue, "a register count"),
                       .ldsBytes = uint64_t{settings.u32(ldsWordsValue, "an LDS size")} * 4}});
  }
  return module;
}

std::string_view teraScaleListingOf(std::string_view listing, std::string_view kernel) {
  constexpr std::string_view start = "\t.section\t.AMDGPU.config";
  const size_t label = listing.find('\n' + std::string(kernel) + ':');
  if (label == listing.npos)
    return {};
  const size_t begin = listing.rfind(start, label);
  return listing.substr(begin, listing.find(start, label) - begin);
}

} // namespace kloupe::compile
