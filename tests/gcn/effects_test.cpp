// What the AMD decoders say that an instruction does, which no listing shows.
#include "assemble/assembler.h"
#include "isa/decoder.h"
#include "isa/gcn/encoded_length.h"

#include <gtest/gtest.h>

#include <random>

namespace kloupe {
namespace {

using namespace model;

std::vector<Instruction> decode(const std::string &arch, const std::string &text) {
  assemble::Assembly assembly =
      assemble::assemble(assemble::prepareSource("test", Bytes::own(text)), {.arch = arch});
  Module module{.isa = Isa::Amdgcn, .arch = arch};
  module.functions = {{.name = "caller", .code = Bytes::own(assembly.code)},
                      {.name = "callee", .address = 0x1004}};
  return isa::makeDecoder(module, {})->decodeAll(module.functions[0]);
}

std::string describe(const std::vector<Registers> &list) {
  std::vector<std::string> names;
  for (const Registers &registers : list)
    names.push_back(fmt::format("{}{}x{} ", "sva???"[static_cast<int>(registers.file)],
                                registers.first, registers.count));
  std::ranges::sort(names);
  std::string text;
  for (const std::string &name : names)
    text += name;
  return text;
}

std::string registersOf(const std::string &arch, const std::string &line) {
  Instruction instruction = decode(arch, line).at(0);
  return describe(instruction.writes) + "<- " + describe(instruction.reads);
}

TEST(Effects, OurTableAndLlvmListTheSameRegisters) {
  const std::pair<const char *, const char *> cases[] = {
      {"v_mac_f32 v1, s2, v3", "v1x1 <- s2x1 v1x1 v3x1 "},
      {"v_cmp_lt_f64 vcc, v[2:3], v[4:5]", "?106x2 <- v2x2 v4x2 "},
      {"v_writelane_b32 v1, s2, 3", "v1x1 <- s2x1 v1x1 "},
      {"s_load_dwordx4 s[4:7], s[0:1], s9", "s4x4 <- s0x2 s9x1 "},
      {"s_addk_i32 s3, 1", "s3x1 <- s3x1 "},
      {"ds_read2_b32 v[2:3], v1 offset1:1", "v2x2 <- v1x1 "},
      {"buffer_atomic_add v1, off, s[4:7], 0", "<- s4x4 v1x1 "},
      {"buffer_atomic_cmpswap v[2:3], v1, s[4:7], 0 offen glc", "v2x1 <- s4x4 v1x1 v2x2 "},
      {"flat_atomic_add v0, v[2:3], v4 glc", "v0x1 <- v2x2 v4x1 "},
  };
  for (const char *arch : {"gfx704", "gfx803"})
    for (auto [line, expected] : cases)
      EXPECT_EQ(registersOf(arch, line), expected) << arch << ": " << line;
}

TEST(Effects, EachGenerationHasItsOwnCounters) {
  for (const char *arch : {"gfx600", "gfx900", "gfx1030", "gfx1100"}) {
    Waits waits = decode(arch, "s_waitcnt vmcnt(3) lgkmcnt(1)").at(0).waits;
    EXPECT_EQ(waits[Counter::VectorLoad], 3) << arch;
    EXPECT_EQ(waits[Counter::Local], 1) << arch;
    EXPECT_EQ(waits[Counter::Export], Waits::any) << arch;
  }
  const char *store = "global_store_dword v[0:1], v2, off";
  EXPECT_EQ(decode("gfx900", store).at(0).counters, counterBit(Counter::VectorLoad));
  EXPECT_EQ(decode("gfx1030", store).at(0).counters, counterBit(Counter::VectorStore));
  EXPECT_EQ(decode("gfx1201", "s_load_b32 s0, s[0:1], 0").at(0).counters,
            counterBit(Counter::Scalar));
}

TEST(Effects, CallsAndFarJumpsAreFollowedFromGetpc) {
  auto through = [](const char *distance, const char *transfer) {
    return fmt::format(
        "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, lit({})\ns_addc_u32 s5, s5, 0\n{}\ns_endpgm",
        distance, transfer);
  };
  for (const char *arch : {"gfx601", "gfx1030"}) {
    Instruction call = decode(arch, through("0x1000", "s_swappc_b64 s[30:31], s[4:5]")).at(3);
    EXPECT_EQ(call.flow, Flow::Call);
    EXPECT_EQ(call.callees, std::vector<std::string>{"callee"});
    Instruction jump = decode(arch, through("16", "s_setpc_b64 s[4:5]")).at(3);
    EXPECT_EQ(jump.flow, Flow::Branch);
    EXPECT_EQ(jump.targets, std::vector<uint64_t>{20});
    EXPECT_EQ(decode(arch, "s_setpc_b64 s[30:31]").at(0).flow, Flow::Return);
  }
}

TEST(Templates, GiveTheTextThatLlvmGivesForTheInstructionItself) {
  for (const char *arch : {"gfx803", "gfx90a", "gfx1100", "gfx1201"}) {
    std::unique_ptr<isa::gcn::Reader> reader = isa::gcn::makeReader(arch, 0);
    std::mt19937 random(1);
    for (int i = 0; i < 20'000; ++i) {
      std::array<uint32_t, 6> words{};
      for (uint32_t &word : words)
        word = i % 2 ? random() : random() & (random() | 0xfc000000);
      isa::gcn::Code code(reinterpret_cast<const uint8_t *>(words.data()), sizeof words);
      Instruction cached;
      Instruction direct;
      bool exists = reader->readWithRegisters(code, direct) != nullptr;
      ASSERT_EQ(reader->read(code, cached) != nullptr, exists)
          << arch << " " << direct.operands << cached.operands;
      ASSERT_EQ(cached.mnemonic + " " + cached.operands, direct.mnemonic + " " + direct.operands)
          << arch;
      ASSERT_EQ(reader->step(code).size,
                exists ? direct.size : isa::gcn::encodedLength(code, isa::gcn::generationOf(arch)))
          << arch << " " << std::hex << words[0] << " " << words[1];
      std::array<char, isa::gcn::Reader::plainRoom> line{};
      if (const auto [end, size] = reader->writePlain(code, line.data()); end) {
        ASSERT_TRUE(exists && size == direct.size);
        ASSERT_EQ(std::string(line.data(), end),
                  direct.mnemonic + (direct.operands.empty() ? "" : " ") + direct.operands);
      }
    }
  }
}

} // namespace
} // namespace kloupe
