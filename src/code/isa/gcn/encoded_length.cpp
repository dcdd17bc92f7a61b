#include "isa/gcn/encoded_length.h"

#include <array>

namespace kloupe::isa::gcn {
namespace {

constexpr uint32_t literal = 255, wideLiteral = 254, sdwa = 249, dpp = 250, dpp8 = 233;

/// The words that follow for a source with this operand code.
constexpr unsigned literalWords(uint32_t source, unsigned generation) {
  return source == literal ? 1 : (source == wideLiteral && generation >= 12 ? 2 : 0);
}

constexpr bool isDpp(uint32_t source, unsigned generation) {
  return (source == dpp && generation >= 8) || (source - dpp8 < 2 && generation >= 10);
}

/// v_madmk_f32, v_fmaak_f16 and their kin always have a constant.
constexpr bool hasConstant(uint32_t opcode, unsigned generation) {
  auto isPair = [&](uint32_t first) { return opcode - first < 2; };
  if (generation == 8 || generation == 9)
    return isPair(0x17) || isPair(0x24);
  return (generation <= 10 && isPair(0x20)) || (generation >= 10 && (isPair(0x2c) || isPair(0x37)));
}

/// Either half is v_dual_fmaak_f32 or v_dual_fmamk_f32.
bool dualHasConstant(uint32_t word) {
  return (word >> 22 & 15) - 1 < 2 || (word >> 17 & 31) - 1 < 2;
}

constexpr unsigned shortVectorWords(uint32_t word, unsigned generation) {
  uint32_t source = word & 0x1ff;
  bool isSdwa = source == sdwa && generation >= 8 && generation <= 10;
  if (isSdwa || isDpp(source, generation) || hasConstant(word >> 25, generation))
    return 2;
  return 1 + literalWords(source, generation);
}

constexpr unsigned scalarWords(uint32_t word, unsigned generation) {
  constexpr uint32_t sop1 = 0x17d, sopc = 0x17e, sopp = 0x17f;
  uint32_t prefix = word >> 23;
  constexpr uint32_t multiplyAddConstant = 0x145; // s_fmaak_f32, and then s_fmamk_f32.
  if (prefix == sopp)
    return 1;
  if (generation >= 11 && prefix - multiplyAddConstant < 2)
    return 2;
  if (word >> 28 == 0xb && prefix != sop1 && prefix != sopc) {
    uint32_t setRegister =
        generation >= 11 ? 0x13 : (generation == 8 || generation == 9 ? 0x14 : 0x15);
    return (prefix & 0x1f) == setRegister ? 2 : 1;
  }
  return 1 + std::max(literalWords(word & 0xff, generation),
                      prefix == sop1 ? 0 : literalWords(word >> 8 & 0xff, generation));
}

/// VOP3 and VOP3P from gfx10 on.
unsigned longVectorWords(uint32_t second, unsigned generation) {
  bool hasLiteral = (second & 0x1ff) == literal || (second >> 9 & 0x1ff) == literal ||
                    (second >> 18 & 0x1ff) == literal;
  return hasLiteral || (generation >= 11 && isDpp(second & 0x1ff, generation)) ? 3 : 2;
}

constexpr unsigned gcnWords(uint32_t word, unsigned generation) {
  switch (word >> 26) {
  case 0x30:
  case 0x31: // SMRD; from gfx8 SMEM and EXP.
    return generation >= 8 || (generation == 7 && (word & 0x1ff) == literal) ? 2 : 1;
  case 0x34: // VOP3, or the scales of a matrix instruction and that instruction.
    return generation == 9 && word >> 16 == 0xd3ac ? 4 : 2;
  case 0x37: // FLAT
    return generation >= 7 ? 2 : 1;
  case 0x3e: // EXP
    return generation <= 7 ? 2 : 1;
  case 0x36: // DS
  case 0x38: // MUBUF
  case 0x3a: // MTBUF
  case 0x3c: // MIMG
    return 2;
  default:
    return 1;
  }
}

unsigned rdnaWords(uint32_t word, uint32_t second, unsigned generation) {
  constexpr uint32_t packed = 0xcc, interpolate = 0xcd, wideDual = 0xcf;
  switch (word >> 26) {
  case 0x32: // VINTRP; from gfx11 VOPD.
    if (generation == 10)
      return 1;
    return (word & 0x1ff) == literal || (second & 0x1ff) == literal || dualHasConstant(word) ? 3
                                                                                             : 2;
  case 0x33:
    if (generation >= 12 && (word >> 16 == 0xcc35 || word >> 16 == 0xcc3a))
      return 4; // Scales, and a matrix instruction.
    if (word >> 24 == packed || generation == 10)
      return longVectorWords(second, generation);
    return word >> 24 == interpolate ? 2 : (word >> 24 == wideDual && generation >= 12 ? 3 : 1);
  case 0x35: // VOP3
    return longVectorWords(second, generation);
  case 0x36: // DS
  case 0x3d: // SMEM
  case 0x3e: // EXP
    return 2;
  case 0x31: // VBUFFER
  case 0x34: // VIMAGE
  case 0x39: // VSAMPLE
  case 0x3b: // VFLAT
    return generation >= 12 ? 3 : 1;
  case 0x37: // FLAT
  case 0x38: // MUBUF
  case 0x3a: // MTBUF
    return generation >= 12 ? 1 : 2;
  case 0x3c: // MIMG, with more words for addresses that lie apart.
    return generation >= 12 ? 1 : 2 + (generation == 11 ? word & 1 : word >> 1 & 3);
  default:
    return 1;
  }
}

/// For every encoding but the long ones of gfx10 and later.
constexpr unsigned wordsByFirst(uint32_t word, unsigned generation) {
  return word >> 31 == 0   ? shortVectorWords(word, generation)
         : word >> 30 == 2 ? scalarWords(word, generation)
                           : gcnWords(word, generation);
}

// The processor cannot predict the kind of the next instruction. So up to gfx8, where the top nine
// bits tell which patterns in the low bits ask for a second word, those are looked up in a table.
constexpr unsigned firstTabled = 6, lastTabled = 8;

constexpr unsigned patternsIn(uint32_t word) {
  const uint32_t source = word & 0x1ff;
  return 1 | (source == literal) << 1 | (source - sdwa <= dpp - sdwa) << 2 |
         ((word & 0xff) == literal) << 3 | ((word >> 8 & 0xff) == literal) << 4;
}

constexpr auto patternsOfTwoWords = [] {
  constexpr uint32_t samples[] = {0, literal, sdwa, 0x100 | literal, literal << 8};
  std::array<std::array<uint8_t, 512>, lastTabled - firstTabled + 1> tables{};
  for (unsigned generation = firstTabled; generation <= lastTabled; ++generation)
    for (uint32_t prefix = 0; prefix < 512; ++prefix)
      for (unsigned pattern = 0; pattern < std::size(samples); ++pattern)
        tables[generation - firstTabled][prefix] |=
            (wordsByFirst(prefix << 23 | samples[pattern], generation) - 1) << pattern;
  return tables;
}();

} // namespace

unsigned encodedLength(Code code, unsigned generation) {
  auto words = leading<uint64_t>(code);
  auto word = static_cast<uint32_t>(words);
  unsigned count = 0;
  if (generation >= firstTabled && generation <= lastTabled)
    count =
        1 + ((patternsOfTwoWords[generation - firstTabled][word >> 23] & patternsIn(word)) != 0);
  else if (generation >= 10 && word >> 30 == 3)
    count = rdnaWords(word, words >> 32, generation);
  else
    count = wordsByFirst(word, generation);
  return 4 * std::min<size_t>(count, code.size() / 4);
}

} // namespace kloupe::isa::gcn
