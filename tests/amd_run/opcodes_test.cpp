// Which opcodes of each generation the engine runs. The decoder says which exist.
#include "front/amd/execute/step.h"
#include "isa/decoder.h"
#include "support/files.h"
#include "support/text.h"

#include <gmock/gmock.h>

namespace kloupe::amd {
namespace {

struct Encoding {
  uint32_t prefix;
  unsigned shift; ///< Of the opcode.
  unsigned opcodes;
};

/// Wide enough for the opcode field of every generation.
constexpr Encoding encodings[] = {
    {0x00000100, 25, 62},   {0x7e000100, 9, 128},  {0x7c000100, 17, 256}, {0x80000000, 23, 96},
    {0xb0000000, 23, 29},   {0xbe800000, 8, 128},  {0xbe8000c1, 8, 128},  {0xbf000000, 16, 128},
    {0xbf800000, 16, 128},  {0xbf80ffff, 16, 32},  {0xc0000000, 18, 512}, {0xcc000000, 16, 128},
    {0xd0000000, 16, 2048}, {0xd8000000, 17, 512}, {0xdc000000, 18, 128}, {0xdc004000, 18, 128},
    {0xdc008000, 18, 128},  {0xdc010000, 18, 128}, {0xdc020000, 18, 128}, {0xdc024000, 18, 128},
    {0xdc018000, 18, 128},  {0xe0000000, 18, 256}, {0xe0004000, 18, 256}, {0xe8000000, 15, 16},
    {0xf4000000, 18, 256},  {0xf4000000, 13, 64},  {0xc400007c, 14, 256}, {0xec00007c, 14, 128},
    {0xed00007c, 14, 128},  {0xee00007c, 14, 128}, {0xcc004000, 16, 128}};
/// With no operands, with one to three VGPRs, and with each generation's `off`.
constexpr uint32_t secondWords[] = {0,        0x100,    0x20100,    0x4020100, 0x7f0000,
                                    0x7d0000, 0x7c0000, 0x18000000, 0x1c020100};

/// For each name, whether some form of it runs.
std::map<std::string, bool> opcodesOf(const std::string &arch) {
  const model::Module module{.isa = model::Isa::Amdgcn, .arch = arch};
  const std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(module, {.operands = true});
  const Target target(arch, arch.size() == 7 ? 32 : 64);
  std::map<std::string, bool> opcodes;
  auto look = [&](std::array<uint32_t, 3> words) {
    const model::Function function{
        .code = Bytes({reinterpret_cast<uint8_t *>(words.data()), sizeof words}, nullptr)};
    const model::Instruction instruction = decoder->decodeAll(function).front();
    if (!instruction.amd)
      return false;
    const model::AmdEncoding encoding = instruction.amd->encoding;
    if (encoding == model::AmdEncoding::Image || encoding == model::AmdEncoding::Export ||
        encoding == model::AmdEncoding::Interpolate ||
        instruction.amd->name.starts_with("v_interp"))
      return true;
    bool &runs = opcodes[instruction.amd->name];
    Step step{.instruction = &instruction};
    if (!runs)
      prepare(step, target);
    return runs |= step.refusal.empty();
  };
  for (const Encoding &encoding : encodings)
    for (uint32_t opcode = 0; opcode < encoding.opcodes; ++opcode) {
      const uint32_t first = encoding.prefix | opcode << encoding.shift;
      for (uint32_t second :
           std::span(secondWords).first(first >> 30 == 3 ? std::size(secondWords) : 1))
        if (look({first, second, 0xbf800000}))
          break;
    }
  return opcodes;
}

class Opcodes : public testing::TestWithParam<const char *> {};

// data/not_run.txt has a line for each GPU: how many opcodes it has, and those that do not run.
TEST_P(Opcodes, NineInTenRun) {
  const std::map<std::string, bool> opcodes = opcodesOf(GetParam());
  std::vector<std::string> missing;
  for (const auto &[name, runs] : opcodes)
    if (!runs)
      missing.push_back(name);
  EXPECT_GT(opcodes.size(), 600U);
  EXPECT_LE(missing.size() * 10, opcodes.size());
  const std::string line =
      fmt::format("{} runs {} of {}, and not: {}", GetParam(), opcodes.size() - missing.size(),
                  opcodes.size(), join(missing, " "));
  const Bytes listed = readFile("data/not_run.txt");
  EXPECT_EQ(std::ranges::count(splitLines(listed.text()), line), 1) << line;
}

INSTANTIATE_TEST_SUITE_P(Each, Opcodes,
                         testing::Values("gfx601", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a",
                                         "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100",
                                         "gfx1201"));

} // namespace
} // namespace kloupe::amd
