#include "formats/amd/gpus.h"

#include "formats/cards.h"
#include "support/text.h"

#include <fmt/core.h>

#include <cctype>

namespace kloupe::formats::amd {
namespace {

constexpr Gpu gpus[] = {
    {"r600", 0x01, 0, ""},
    {"r630", 0x02, 0, "RV630,RV635"},
    {"rs880", 0x03, 0, "RS780,RV610,RV620"},
    {"rv670", 0x04, 0, ""},
    {"rv710", 0x05, 0, ""},
    {"rv730", 0x06, 0, ""},
    {"rv770", 0x07, 0, "RV740"},
    {"cedar", 0x08, 0, "Palm,Wrestler,Loveland"},
    {"cypress", 0x09, 0, "Hemlock"},
    {"juniper", 0x0a, 0, ""},
    {"redwood", 0x0b, 0, ""},
    {"sumo", 0x0c, 0, "Sumo2,SuperSumo,BeaverCreek,WinterPark"},
    {"barts", 0x0d, 0, ""},
    {"caicos", 0x0e, 0, ""},
    {"cayman", 0x0f, 0, "Aruba,Kauai,Devastator,Scrapper"},
    {"turks", 0x10, 0, ""},
    {"gfx600", 0x20, 6, "Tahiti"},
    {"gfx601", 0x21, 6, "Pitcairn,Cape Verde,Verde"},
    {"gfx602", 0x3a, 6, "Oland,Hainan"},
    {"gfx700", 0x22, 7, "Kaveri,Spectre,Spooky"},
    {"gfx701", 0x23, 7, "Hawaii"},
    {"gfx702", 0x24, 7, "Grenada"},
    {"gfx703", 0x25, 7, "Kabini,Kalindi,Mullins"},
    {"gfx704", 0x26, 7, "Bonaire"},
    {"gfx705", 0x3b, 7, "Godavari"},
    {"gfx801", 0x28, 8, "Carrizo"},
    {"gfx802", 0x29, 8, "Tonga,Iceland"},
    {"gfx803", 0x2a, 8, "Fiji,Ellesmere,Baffin,Lexa,Polaris 10,Polaris 11,Polaris 12,gfx804"},
    {"gfx805", 0x3c, 8, "Tonga Pro"},
    {"gfx810", 0x2b, 8, "Stoney"},
    {"gfx900", 0x2c, 9, "Vega 10"},
    {"gfx902", 0x2d, 9, "Raven"},
    {"gfx904", 0x2e, 9, "Vega 12"},
    {"gfx906", 0x2f, 9, "Vega 20,MI50,MI60"},
    {"gfx908", 0x30, 9, "Arcturus,MI100"},
    {"gfx909", 0x31, 9, "Raven 2"},
    {"gfx90a", 0x3f, 9, "Aldebaran,MI200,MI210,MI250,MI250X"},
    {"gfx90c", 0x32, 9, "Renoir,Cezanne"},
    {"gfx942", 0x4c, 9, "MI300,MI300A,MI300X,MI325X"},
    {"gfx950", 0x4f, 9, "MI350,MI350X,MI355X"},
    {"gfx1010", 0x33, 10, "Navi 10"},
    {"gfx1011", 0x34, 10, "Navi 12"},
    {"gfx1012", 0x35, 10, "Navi 14"},
    {"gfx1013", 0x42, 10, "Cyan Skillfish"},
    {"gfx1030", 0x36, 10, "Navi 21,Sienna Cichlid"},
    {"gfx1031", 0x37, 10, "Navi 22,Navy Flounder"},
    {"gfx1032", 0x38, 10, "Navi 23,Dimgrey Cavefish"},
    {"gfx1033", 0x39, 10, "Van Gogh"},
    {"gfx1034", 0x3e, 10, "Navi 24,Beige Goby"},
    {"gfx1035", 0x3d, 10, "Rembrandt"},
    {"gfx1036", 0x45, 10, "Raphael"},
    {"gfx1100", 0x41, 11, "Navi 31"},
    {"gfx1101", 0x46, 11, "Navi 32"},
    {"gfx1102", 0x47, 11, "Navi 33"},
    {"gfx1103", 0x44, 11, "Phoenix"},
    {"gfx1150", 0x43, 11, "Strix Point"},
    {"gfx1151", 0x4a, 11, "Strix Halo"},
    {"gfx1152", 0x55, 11, "Krackan Point"},
    {"gfx1153", 0x58, 11, ""},
    {"gfx1200", 0x48, 12, "Navi 44"},
    {"gfx1201", 0x4e, 12, "Navi 48"},
    {"gfx1250", 0x49, 12, ""},
    {"gfx1251", 0x5a, 12, ""},
    {"gfx9-generic", 0x51, 9, ""},
    {"gfx9-4-generic", 0x5f, 9, ""},
    {"gfx10-1-generic", 0x52, 10, ""},
    {"gfx10-3-generic", 0x53, 10, ""},
    {"gfx11-generic", 0x54, 11, ""},
    {"gfx12-generic", 0x59, 12, ""},
};

/// Early steppings of gfx942, with its instructions. LLVM has dropped them; ROCm 6 files have not.
constexpr uint8_t gfx940Machine = 0x40, gfx941Machine = 0x4b;

constexpr CatalystDevice devices[] = {
    {0x3e9, 0, "R600", "r600"},
    {0x3ea, 0, "RV610", "rs880"},
    {0x3eb, 0, "RV630", "r630"},
    {0x3ec, 0, "RV670", "rv670"},
    {0x3ed, 0, "R7xx", "rv770"},
    {0x3ee, 0, "RV770", "rv770"},
    {0x3ef, 0, "RV710", "rv710"},
    {0x3f0, 0, "RV730", "rv730"},
    {0x3f1, 9, "Cypress", "cypress"},
    {0x3f2, 0, "Juniper", "juniper"},
    {0x3f3, 0, "Redwood", "redwood"},
    {0x3f4, 0, "Cedar", "cedar"},
    {0x3f5, 0, "Sumo", "sumo"},
    {0x3f6, 0, "SuperSumo", "sumo"},
    {0x3f7, 0, "Wrestler", "cedar"},
    {0x3f8, 0, "Cayman", "cayman"},
    {0x3f9, 0, "Kauai", "cayman"},
    {0x3fa, 0, "Barts", "barts"},
    {0x3fb, 0, "Turks", "turks"},
    {0x3fc, 0, "Caicos", "caicos"},
    {0x3fd, 0x1a, "Tahiti", "gfx600"},
    {0x3fe, 0x1b, "Pitcairn", "gfx601"},
    {0x3ff, 0x1c, "Cape Verde", "gfx601"},
    {0x400, 0, "Devastator", "cayman"},
    {0x401, 0, "Scrapper", "cayman"},
    {0x402, 0x20, "Oland", "gfx602"},
    {0x403, 0x21, "Bonaire", "gfx704"},
    {0x404, 0x22, "Spectre", "gfx700"},
    {0x405, 0x23, "Spooky", "gfx700"},
    {0x406, 0x24, "Kalindi", "gfx703"},
    {0x407, 0x25, "Hainan", "gfx602"},
    {0x408, 0x27, "Hawaii", "gfx701"},
    {0x40a, 0x2a, "Tonga", "gfx802"},
    {0x409, 0x29, "Iceland", "gfx802"},
    {0x40b, 0x2b, "Mullins", "gfx703"},
    {0x40c, 0x2d, "Fiji", "gfx803"},
    {0x40d, 0x2e, "Carrizo", "gfx801"},
    {0x40e, 0x2f, "Ellesmere", "gfx803"},
    {0x40f, 0x2c, "Baffin", "gfx803"},
    {0x411, 0x31, "Stoney", "gfx810"},
    {0x412, 0x32, "gfx804", "gfx803"},
};

/// Lower-case letters and digits only, and no features.
std::string folded(std::string_view name) {
  std::string result;
  for (unsigned char letter : name.substr(0, name.find(':')))
    if (!std::isspace(letter) && letter != '-' && letter != '_')
      result += char(std::tolower(letter));
  return result;
}

} // namespace

std::string Gpu::describe() const {
  std::vector<std::string> names;
  for (std::string_view alias : split(amdNames, ','))
    if (names.size() < 3 && alias != "Verde")
      names.emplace_back(alias);
  return join(names, ", ");
}

bool Gpu::unifiedRegisters() const {
  return name == "gfx90a" || name == "gfx942" || name == "gfx950" || name == "gfx9-4-generic";
}

unsigned Gpu::vgprGranule(unsigned waveSize) const {
  if (name.starts_with("gfx125"))
    return 16;
  return unifiedRegisters() || (generation >= 10 && waveSize == 32) ? 8 : 4;
}

unsigned Gpu::userSgprs(uint32_t rsrc2) const {
  return rsrc2 >> 1 & (name.starts_with("gfx125") ? 0x3f : 0x1f);
}

unsigned Gpu::ldsGranule() const {
  if (name.starts_with("gfx125"))
    return 2048;
  return generation == 6 ? 256 : name == "gfx950" ? 1280 : 512;
}

std::span<const Gpu> allGpus() { return gpus; }

const Gpu *findGpu(std::string_view name) {
  for (const Gpu &gpu : gpus)
    if (gpu.name == name)
      return &gpu;
  std::string wanted = folded(name);
  if (wanted == "gfx940" || wanted == "gfx941")
    wanted = "gfx942";
  // No AMD name starts like an NVIDIA one, and libraries hold thousands of those.
  if (wanted.empty() || wanted.starts_with("sm"))
    return nullptr;
  for (const Gpu &gpu : gpus) {
    if (folded(gpu.name) == wanted)
      return &gpu;
    for (std::string_view alias : split(gpu.amdNames, ','))
      if (folded(alias) == wanted)
        return &gpu;
  }
  const std::string_view chip = chipOfCard(name);
  return chip.empty() ? nullptr : findGpu(chip);
}

const Gpu *gpuForElfMachine(uint32_t flags) {
  uint8_t machine = flags & 0xff;
  if (machine == gfx940Machine || machine == gfx941Machine)
    return findGpu("gfx942");
  for (const Gpu &gpu : gpus)
    if (gpu.elfMachine == machine)
      return &gpu;
  return nullptr;
}

const Gpu *gpuForIsaVersion(uint32_t major, uint32_t minor, uint32_t stepping) {
  if (major == 8 && minor == 0 && stepping == 0)
    stepping = 2;
  if (major == 9 && minor == 0 && stepping < 8)
    stepping &= ~1u; // The odd one is the same chip with XNACK on.
  if (major == 9 && minor == 0 && stepping == 13)
    stepping = 12;
  if (minor > 9 || stepping > 15)
    return nullptr;
  return findGpu(fmt::format("gfx{}{}{:x}", major, minor, stepping));
}

std::span<const CatalystDevice> catalystDevices() { return devices; }

const CatalystDevice *findCatalystDevice(std::string_view name) {
  const std::string_view chip = chipOfCard(name);
  std::string wanted = folded(chip.empty() ? name : chip);
  for (const CatalystDevice &device : devices)
    if (folded(device.name) == (wanted == "verde" ? "capeverde" : wanted))
      return &device;
  if (const Gpu *gpu = findGpu(name))
    for (const CatalystDevice &device : devices)
      if (device.arch == gpu->name)
        return &device;
  return nullptr;
}

} // namespace kloupe::formats::amd
