#include "formats/amd/layout.h"

#include "formats/amd/metadata_tree.h"
#include "formats/reading.h"

#include <charconv>

namespace kloupe::formats::amd {
namespace {

uint64_t littleEndian(std::string_view bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

uint64_t maskOf(const Field &field) {
  unsigned width = field.width ? field.width : field.place.size() * 8;
  return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
}

} // namespace

uint64_t Field::value() const {
  uint64_t stored = 0;
  std::string_view text = place.text();
  switch (encoding) {
  case Encoding::Bits:
    stored = littleEndian(text) >> shift & maskOf(*this);
    break;
  case Encoding::Decimal:
    std::from_chars(text.data(), text.data() + text.size(), stored);
    break;
  case Encoding::MessagePack:
    stored = parseMessagePack(place).number.value_or(0);
    break;
  }
  return (stored + bias) * unit;
}

std::string Field::encode(uint64_t value, std::string_view current) const {
  uint64_t stored = std::max<uint64_t>(value / unit + (value % unit != 0), bias) - bias;
  if (encoding == Encoding::Decimal)
    return fmt::format("{}", stored);
  if (encoding == Encoding::MessagePack)
    return messagePackNumber(stored);
  uint64_t mask = maskOf(*this);
  if (stored > mask)
    fail("{} does not fit in {}, which holds up to {}", value, where, (mask + bias) * unit);
  uint64_t word = (littleEndian(current) & ~(mask << shift)) | stored << shift;
  return {reinterpret_cast<const char *>(&word), place.size()};
}

const Field *FunctionLayout::find(Setting setting) const {
  auto found = std::ranges::find(fields, setting, &Field::setting);
  return found == fields.end() ? nullptr : &*found;
}

std::optional<uint64_t> FunctionLayout::value(Setting setting) const {
  const Field *field = find(setting);
  return field ? std::optional(field->value()) : std::nullopt;
}

const Layout *Layout::of(const model::Module &module) {
  return dynamic_cast<const Layout *>(module.detail.get());
}

void FunctionLayout::requireGroupSize(const std::array<uint64_t, 3> &size,
                                      model::Function &function) {
  if (const uint64_t product = size[0] * size[1] * size[2]) {
    requiredGroupSize = size;
    function.resources.requiredGroupSize = product;
  }
}

const FunctionLayout &Layout::at(const model::Function &function) const {
  return functions.at(function.code.origin());
}

void Layout::add(model::Module &module, model::Function function, FunctionLayout layout) {
  model::Resources &resources = function.resources;
  resources.vgprs = layout.value(Setting::Vgprs);
  resources.agprs = layout.value(Setting::Agprs);
  resources.sgprs = layout.value(Setting::Sgprs);
  if (layout.find(Setting::Lds))
    resources.ldsBytes = layout.value(Setting::Lds);
  resources.scratchBytes = layout.value(Setting::Scratch);
  resources.argumentBytes = layout.value(Setting::ArgumentBytes);
  functions.emplace(function.code.origin(), std::move(layout));
  module.functions.push_back(std::move(function));
}

Layout &startModule(model::Module &module, std::string format, const Bytes &bytes, const Gpu *gpu) {
  module.format = std::move(format);
  module.isa = gpu && gpu->teraScale() ? model::Isa::TeraScale : model::Isa::Amdgcn;
  module.arch = gpu ? gpu->name : "";
  module.bytes = bytes;
  auto layout = std::make_shared<Layout>();
  module.detail = layout;
  return *layout;
}

bool startsWithKernelHeader(const Bytes &bytes) {
  return bytes.size() >= kernelHeaderBytes && bytes.u32(0, "a version") == 1 &&
         bytes.u64(entryOffsetAt, "an entry offset") == kernelHeaderBytes;
}

void addRsrc1(const Bytes &word, const Gpu *gpu, unsigned waveSize, FunctionLayout &layout) {
  auto add = [&](Setting setting, uint8_t shift, uint8_t width, uint32_t unit = 1) {
    layout.fields.push_back(
        {setting, "COMPUTE_PGM_RSRC1", word, Field::Encoding::Bits, shift, width, unit, unit > 1});
  };
  unsigned generation = gpu ? gpu->generation : 6;
  add(Setting::Rsrc1, 0, 32);
  add(Setting::Vgprs, 0, 6, gpu ? gpu->vgprGranule(waveSize) : 4);
  if (generation < 10) // Later, every wave gets all SGPRs.
    add(Setting::Sgprs, 6, 4, 8);
  add(Setting::FloatMode, 12, 8);
  if (generation < 12)
    add(Setting::IeeeMode, 23, 1);
}

void addModes(uint32_t rsrc1, const Gpu *gpu, unsigned waveSize, model::Resources &resources) {
  constexpr uint32_t workGroupProcessorMode = 1U << 29;
  resources.waveSize = waveSize;
  if (gpu && gpu->generation >= 10)
    resources.cuMode = !(rsrc1 & workGroupProcessorMode);
}

void addRsrc2(const Bytes &word, unsigned ldsGranule, FunctionLayout &layout) {
  constexpr std::string_view name = "COMPUTE_PGM_RSRC2";
  layout.fields.push_back({Setting::Rsrc2, name, word});
  if (ldsGranule)
    layout.fields.push_back({Setting::Lds, name, word, Field::Encoding::Bits, 15, 9, ldsGranule});
}

void readKernelHeader(const Bytes &whole, const Gpu *gpu, model::Function &function,
                      FunctionLayout &layout) {
  constexpr std::string_view name = "the kernel header";
  Bytes header = whole.slice(0, kernelHeaderBytes, name);
  uint64_t entry = header.u64(entryOffsetAt, name);
  if (entry < kernelHeaderBytes || entry > whole.size())
    fail("at offset {:#x}: expected the distance from the kernel header to the code, from {} to "
         "{}, but found {}",
         header.origin() + entryOffsetAt, kernelHeaderBytes, whole.size(), entry);
  layout.header = whole.slice(0, entry, name);
  function.code = whole.from(entry, "the code");
  function.address += entry;

  auto add = [&](Setting setting, uint64_t at, uint64_t size) {
    Field field{setting, name, header.slice(at, size, name)};
    // Assemblers leave the register counts 0 unless they are told them.
    if (size != 2 || field.value() != 0)
      layout.fields.push_back(std::move(field));
  };
  add(Setting::CodeProperties, 56, 4);
  add(Setting::Scratch, 60, 4);
  add(Setting::Lds, 64, 4);
  add(Setting::ArgumentBytes, 72, 8);
  add(Setting::Sgprs, 84, 2);
  add(Setting::Vgprs, 86, 2);
  unsigned waveSize = header.u8(103, name) == 5 ? 32 : 64;
  addRsrc1(header.slice(48, 4, name), gpu, waveSize, layout);
  addRsrc2(header.slice(52, 4, name), 0, layout);
  addModes(header.u32(48, name), gpu, waveSize, function.resources);
}

void readDescriptor(const Bytes &descriptor, const Gpu *gpu, model::Function &function,
                    FunctionLayout &layout) {
  constexpr std::string_view name = "the kernel descriptor";
  constexpr uint16_t wave32 = 1U << 10;
  layout.descriptor = descriptor;
  auto word = [&](uint64_t at) { return descriptor.slice(at, 4, name); };
  layout.fields.push_back({Setting::Lds, name, word(0)});
  layout.fields.push_back({Setting::Scratch, name, word(4)});
  if (descriptor.u32(8, name) != 0) // Reserved in the first descriptors.
    layout.fields.push_back({Setting::ArgumentBytes, name, word(8)});
  if (gpu && (gpu->generation >= 10 || gpu->unifiedRegisters()))
    layout.fields.push_back({Setting::Rsrc3, "COMPUTE_PGM_RSRC3", word(44)});
  if (gpu && gpu->unifiedRegisters())
    layout.fields.push_back({Setting::AccumulatorOffset, "COMPUTE_PGM_RSRC3", word(44),
                             Field::Encoding::Bits, 0, 6, 4, 1});
  layout.fields.push_back({Setting::CodeProperties, name, descriptor.slice(56, 2, name)});
  unsigned waveSize = descriptor.u16(56, name) & wave32 ? 32 : 64;
  addRsrc1(word(48), gpu, waveSize, layout);
  addRsrc2(word(52), 0, layout);
  addModes(descriptor.u32(48, name), gpu, waveSize, function.resources);
}

} // namespace kloupe::formats::amd
