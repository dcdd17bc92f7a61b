#include "isa/terascale/fetch.h"

namespace kloupe::isa::terascale {
namespace {

using model::Access;
using model::Space;

enum Opcode : uint8_t { VertexFetch = 0, SemanticFetch = 1, Memory = 2, BufferInfo = 14 };
enum MemoryOperation : uint8_t { Scratch = 0, Scatter = 2, GlobalShare = 4, TessellationWrite = 5 };

std::string destinationOf(const FetchWords &words) {
  return registerName(bits(words[1], 6, 0), bit(words[1], 7)) + swizzle(words[1], 9);
}

std::string addressRegisterOf(const FetchWords &words) {
  return registerName(bits(words[0], 22, 16), bit(words[0], 23));
}

void appendIndexMode(std::string &text, std::string_view what, uint32_t mode) {
  if (mode != 0)
    append(text, fmt::format("{}(CF_IDX{})", what, mode - 1));
}

/// How a buffer's elements become numbers, where the instruction says so and not the resource.
void appendFormat(std::string &text, const FetchWords &words) {
  static const OpcodeNames formats(
      "00 _INVALID _8 _4_4 _3_3_2 05 _16 _16_FLOAT _8_8 _5_6_5 _6_5_5 _1_5_5_5 _4_4_4_4 _5_5_5_1 "
      "_32 _32_FLOAT _16_16 _16_16_FLOAT _8_24 _8_24_FLOAT _24_8 _24_8_FLOAT _10_11_11 "
      "_10_11_11_FLOAT _11_11_10 _11_11_10_FLOAT _2_10_10_10 _8_8_8_8 _10_10_10_2 "
      "_X24_8_32_FLOAT _32_32 _32_32_FLOAT _16_16_16_16 _16_16_16_16_FLOAT 22 _32_32_32_32 "
      "_32_32_32_32_FLOAT 2c _8_8_8 _16_16_16 _16_16_16_FLOAT _32_32_32 _32_32_32_FLOAT");
  constexpr std::array numbers{"", "NUM_FORMAT(INT)", "NUM_FORMAT(SCALED)", "NUM_FORMAT(3)"};
  constexpr std::array swaps{"", "ENDIAN_SWAP(8IN16)", "ENDIAN_SWAP(8IN32)", "ENDIAN_SWAP(8IN64)"};
  if (!bit(words[1], 21)) {
    uint32_t format = bits(words[1], 27, 22);
    append(text, formats[format].empty() ? fmt::format("FORMAT({})", format)
                                         : fmt::format("FORMAT({})", formats[format].substr(1)));
    appendIf(bits(words[1], 29, 28) != 0, text, numbers.at(bits(words[1], 29, 28)));
    appendIf(bit(words[1], 30), text, "FORMAT_COMP(SIGNED)");
    appendIf(bit(words[1], 31), text, "SRF_MODE(NO_ZERO)");
  }
  appendIf(bits(words[2], 17, 16) != 0, text, swaps.at(bits(words[2], 17, 16)));
}

void describeVertexFetch(const FetchWords &words, Family family, model::Instruction &out) {
  constexpr std::array types{"", "INSTANCE_DATA)", "NO_INDEX_OFFSET)", "3)"};
  uint32_t opcode = bits(words[0], 4, 0);
  out.mnemonic = opcode == VertexFetch     ? "VFETCH"
                 : opcode == SemanticFetch ? "VSEMANTIC"
                                           : "GET_BUFFER_RESINFO";
  std::string destination = opcode == SemanticFetch
                                ? fmt::format("S{}{}", bits(words[1], 7, 0), swizzle(words[1], 9))
                                : destinationOf(words);
  std::string &text = out.operands;
  text = fmt::format("{}, {}.{}, fc{} ", destination, addressRegisterOf(words),
                     "xyzw"[bits(words[0], 25, 24)], bits(words[0], 15, 8));
  appendFormat(text, words);
  if (family == Family::Evergreen) {
    appendNumber(text, bit(words[2], 19) ? "MEGA" : "MINI", bits(words[0], 31, 26) + 1);
  } else {
    appendNumber(text, "STRUCTURED_READ", bits(words[0], 29, 28));
    appendIf(bits(words[0], 27, 26) != 0, text,
             fmt::format("SRC_SEL_Y({})", "xyzw"[bits(words[0], 27, 26)]));
    appendIf(bit(words[0], 30), text, "LDS_REQ");
    appendIf(bit(words[0], 31), text, "COALESCED_READ");
  }
  appendNumber(text, "OFFSET", bits(words[2], 15, 0));
  appendIf(bit(words[0], 7), text, "WHOLE_QUAD");
  appendIf(bit(words[2], 18), text, "CONST_BUF_NO_STRIDE");
  appendIf(bit(words[2], 20), text, "ALT_CONST");
  appendIndexMode(text, "BUFFER_INDEX", bits(words[2], 22, 21));
  appendIf(bits(words[0], 6, 5) != 0, text,
           std::string(secondLineStart) + types.at(bits(words[0], 6, 5)));
  if (text.ends_with(' '))
    text.pop_back();
  out.space = Space::Global;
  out.access = opcode == BufferInfo ? Access::None : Access::Load;
}

bool describeTextureFetch(const FetchWords &words, model::Instruction &out) {
  static const OpcodeNames names(
      "03 LD GET_TEXTURE_RESINFO GET_NUMBER_OF_SAMPLES GET_COMP_TEX_LOD GET_GRADIENTS_H "
      "GET_GRADIENTS_V SET_TEXTURE_OFFSETS KEEP_GRADIENTS SET_GRADIENTS_H SET_GRADIENTS_V PASS "
      "10 SAMPLE SAMPLE_L SAMPLE_LB SAMPLE_LZ SAMPLE_G GATHER4 SAMPLE_G_LB GATHER4_O SAMPLE_C "
      "SAMPLE_C_L SAMPLE_C_LB SAMPLE_C_LZ SAMPLE_C_G GATHER4_C SAMPLE_C_G_LB GATHER4_C_O");
  out.mnemonic = names[bits(words[0], 4, 0)];
  std::string &text = out.operands;
  text = fmt::format("{}, {}{}, t{}, s{}", destinationOf(words), addressRegisterOf(words),
                     swizzle(words[2], 20), bits(words[0], 15, 8), bits(words[2], 19, 15));
  std::string unnormalized;
  for (unsigned axis = 0; axis < 4; ++axis)
    if (!bit(words[1], 28 + axis))
      unnormalized += "XYZW"[axis];
  appendIf(!unnormalized.empty(), text, fmt::format("UNNORM({})", unnormalized));
  for (unsigned axis = 0; axis < 3; ++axis) {
    // Five bits with a sign, in halves of a texel.
    auto halves = static_cast<int>(bits(words[2], 5 * axis + 4, 5 * axis) ^ 16) - 16;
    appendIf(halves != 0, text, fmt::format("{}OFFSET({})", "XYZ"[axis], halves / 2.0));
  }
  appendNumber(text, "LOD_BIAS", bits(words[1], 27, 21));
  appendNumber(text, "INST_MOD", bits(words[0], 6, 5));
  appendIf(bit(words[0], 7), text, "WHOLE_QUAD");
  appendIf(bit(words[0], 24), text, "ALT_CONST");
  appendIndexMode(text, "RESOURCE_INDEX", bits(words[0], 26, 25));
  appendIndexMode(text, "SAMPLER_INDEX", bits(words[0], 28, 27));
  if (out.mnemonic == "LD" || bit(words[0], 4)) {
    out.space = Space::Image;
    out.access = Access::Load;
  }
  return !out.mnemonic.empty();
}

void describeMemoryRead(const FetchWords &words, model::Instruction &out) {
  bool isScratch = bits(words[0], 10, 8) == Scratch;
  out.mnemonic = isScratch ? "RD_SCRATCH" : "RD_SCATTER";
  std::string index = bit(words[0], 12) ? fmt::format("+{}.{}", addressRegisterOf(words),
                                                      "xyzw"[bits(words[0], 25, 24)])
                                        : "";
  std::string &text = out.operands;
  text = fmt::format("{}, PTR[{}{}]", destinationOf(words), bits(words[2], 12, 0), index);
  appendFormat(text, words);
  appendNumber(text, "ARRAY_SIZE", bits(words[2], 31, 20));
  appendNumber(text, "ELEM_SIZE", bits(words[0], 6, 5));
  appendNumber(text, "BRSTCNT", bits(words[0], 29, 26));
  appendIf(bit(words[0], 11), text, "UNCACHED");
  out.space = isScratch ? Space::Private : Space::Global;
  out.access = Access::Load;
}

bool describeGlobalShare(const FetchWords &words, model::Instruction &out) {
  bool isWrite = bits(words[0], 10, 8) == TessellationWrite;
  std::string_view operation = dataShareOperations()[bits(words[1], 14, 9)];
  out.mnemonic = isWrite ? "TF_WRITE" : fmt::format("GDS_{}", operation);
  std::string &text = out.operands;
  text = fmt::format("{}{}, {}{}", registerName(bits(words[1], 6, 0), bits(words[1], 8, 7) != 0),
                     swizzle(words[2], 0),
                     registerName(bits(words[0], 17, 11), bits(words[0], 19, 18) != 0),
                     swizzle(words[0], 20, 3));
  appendNumber(text, "SRC_GPR", bits(words[1], 22, 16));
  appendNumber(text, "UAV", bits(words[1], 29, 26));
  appendIndexMode(text, "UAV_INDEX", bits(words[1], 25, 24));
  appendIf(bit(words[1], 30), text, "ALLOC_CONSUME");
  appendIf(bit(words[1], 31), text, "BCAST_FIRST_REQ");
  out.space = Space::Global;
  out.access = isWrite ? Access::Store : dataShareAccess(operation);
  return isWrite || !operation.empty();
}

} // namespace

bool describeFetch(const FetchWords &words, Family family, model::Instruction &out) {
  out.unit = model::Unit::Memory;
  uint32_t opcode = bits(words[0], 4, 0);
  if (opcode == VertexFetch || opcode == SemanticFetch || opcode == BufferInfo) {
    describeVertexFetch(words, family, out);
    return true;
  }
  if (opcode != Memory)
    return describeTextureFetch(words, out);
  uint32_t operation = bits(words[0], 10, 8);
  if (operation == Scratch || operation == Scatter) {
    describeMemoryRead(words, out);
    return true;
  }
  return (operation == GlobalShare || operation == TessellationWrite) &&
         describeGlobalShare(words, out);
}

} // namespace kloupe::isa::terascale
