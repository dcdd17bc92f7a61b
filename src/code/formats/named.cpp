#include "formats/named.h"

#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::formats {
namespace {

template <uint8_t... magic> std::optional<std::string> startsWith(const Bytes &bytes) {
  constexpr char letters[] = {char(magic)...};
  if (!bytes.startsWith({letters, sizeof letters}))
    return std::nullopt;
  std::string evidence = "it starts with";
  ((evidence += fmt::format(" {:02X}", magic)), ...);
  return evidence;
}

std::optional<std::string> probeSpirv(const Bytes &bytes) {
  auto evidence = startsWith<0x03, 0x02, 0x23, 0x07>(bytes);
  return evidence ? evidence : startsWith<0x07, 0x23, 0x02, 0x03>(bytes);
}

void readSpirv(const Bytes &bytes, const ReadOptions &, Contents &contents) {
  uint32_t version = bytes.slice(0, 20, "the SPIR-V header").u32(4, "a version");
  if (bytes.u8(0, "the magic number") == 0x07)
    version = __builtin_bswap32(version);
  contents.properties.push_back(
      {"version", fmt::format("{}.{}", version >> 16 & 0xff, version >> 8 & 0xff)});
}

std::optional<std::string> probeBitcode(const Bytes &bytes) {
  auto evidence = startsWith<'B', 'C', 0xc0, 0xde>(bytes);
  return evidence ? evidence : startsWith<0xde, 0xc0, 0x17, 0x0b>(bytes);
}

bool isText(uint8_t letter) { return letter >= ' ' || (letter >= '\t' && letter <= '\r'); }

/// Text in units of `width` bytes, with or without a byte-order mark.
template <size_t width> std::optional<std::string> probeWideText(const Bytes &bytes) {
  constexpr size_t unitsToTry = 8;
  for (bool bigEndian : {false, true}) {
    auto unit = [&](size_t index) {
      uint32_t value = 0;
      for (size_t at = 0; at < width && bytes.holds(index * width, width); ++at)
        value = value << 8 | bytes.data()[index * width + (bigEndian ? at : width - 1 - at)];
      return value;
    };
    if (unit(0) == 0xfeff)
      return "it starts with a byte-order mark";
    size_t letters = 0;
    while (letters < unitsToTry && unit(letters) < 0x7f && isText(unit(letters)))
      ++letters;
    if (letters == unitsToTry)
      return "it starts with letters that have zeros between them";
  }
  return std::nullopt;
}

std::optional<std::string> probeTeraScaleListing(const Bytes &bytes) {
  std::string_view start = bytes.text().substr(0, 4096);
  if (start.find('\0') == std::string_view::npos &&
      start.find(" ALU: ADDR") != std::string_view::npos)
    return "a line with \"ALU: ADDR\"";
  return std::nullopt;
}

std::optional<std::string> probeText(const Bytes &bytes) {
  std::string_view start = bytes.text().substr(0, 4096);
  if (start.empty() || !std::ranges::all_of(start, isText))
    return std::nullopt;
  return fmt::format("no control characters in its first {}", counted(start.size(), "byte"));
}

/// A format that only its container can announce.
constexpr Format part(std::string_view name, std::string_view description,
                      std::string_view extension) {
  return {.name = name, .description = description, .extension = extension};
}

constexpr Format formats[] = {
    {"spirv", "SPIR-V module", probeSpirv, readSpirv, nullptr, ".spv"},
    {"llvm-bitcode", "LLVM bitcode", probeBitcode, nullptr, nullptr, ".bc"},
    {"brig", "HSAIL in binary form (BRIG)", startsWith<'H', 'S', 'A', ' ', 'B', 'R', 'I', 'G'>,
     nullptr, nullptr, ".brig"},
    {"dxbc", "Direct3D shader (DXBC or DXIL)", startsWith<'D', 'X', 'B', 'C'>},
    {"metallib", "Metal library", startsWith<'M', 'T', 'L', 'B'>},
    {"intel-gen", "Intel GPU program", startsWith<'C', 'T', 'N', 'I'>},
    {"wasm", "WebAssembly module", startsWith<0, 'a', 's', 'm'>},
    {"gzip", "gzip data", startsWith<0x1f, 0x8b>},
    {"zstd", "Zstandard data", startsWith<0x28, 0xb5, 0x2f, 0xfd>},
    {"xz", "xz data", startsWith<0xfd, '7', 'z', 'X', 'Z'>},
    {"zip", "ZIP archive", startsWith<'P', 'K', 3, 4>},
    {"utf-32", "UTF-32 text", probeWideText<4>},
    {"utf-16", "UTF-16 text", probeWideText<2>},
    {"terascale-listing", "Listing of TeraScale code", probeTeraScaleListing},
    part("opencl-c", "OpenCL C source", ".cl"),
    part("amd-il", "AMD IL", ".il"),
    part("amd-il-binary", "AMD IL in binary form", ".il.bin"),
    part("cal-image", "One kernel's CAL image", ".cal"),
    part("kernel-image", "One kernel's header and code", ".image"),
    part("code-object", "The ELF file that holds the code", ".elf"),
    part("metadata", "One kernel's metadata", ".metadata"),
    part("msgpack", "MessagePack", ".msgpack"),
    part("yaml", "YAML", ".yaml"),
};

} // namespace

std::span<const Format> namedFormats() { return formats; }

const Format textFormat{"text", "Text", probeText};

} // namespace kloupe::formats
