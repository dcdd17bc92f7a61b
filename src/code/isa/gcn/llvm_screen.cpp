#include "isa/gcn/llvm_screen.h"

namespace kloupe::isa::gcn {
namespace {

constexpr uint64_t bits(unsigned first, unsigned count) {
  return ((uint64_t{1} << count) - 1) << first;
}

uint32_t vop3Prefix(unsigned generation) { return generation >= 10 ? 0x35 : 0x34; }

/// The printer has no case for a selector of 7 or for dst_unused 3.
bool hasReservedSelector(uint32_t first, uint32_t second, unsigned generation) {
  constexpr uint32_t sdwa = 0xf9;
  if (first >> 31 != 0 || (first & 0x1ff) != sdwa)
    return false;
  bool isCompare = first >> 25 == 0x3e;
  bool isUnary = first >> 25 == 0x3f;
  bool badDestination = (second >> 8 & 7) == 7 || (second >> 11 & 3) == 3;
  return generation <= 10 && ((!isCompare && badDestination) || (second >> 16 & 7) == 7 ||
                              (!isUnary && (second >> 24 & 7) == 7));
}

/// Before gfx10, VOP3 cannot have a literal. LLVM reads one anyway, and for some types fails.
bool hasLiteralInVop3(uint32_t first, uint32_t second, unsigned generation) {
  return generation <= 9 && first >> 26 == 0x34 &&
         ((second & 0x1ff) == 255 || (second >> 9 & 0x1ff) == 255 || (second >> 18 & 0x1ff) == 255);
}

/// LLVM also takes code 255 for a literal in a scalar destination and in a buffer's soffset.
bool hasLiteralForRegister(uint32_t first, uint32_t second, unsigned generation) {
  uint32_t prefix = first >> 26;
  if (prefix == 0x38 || prefix == 0x3a)
    return generation <= 11 && second >> 24 == 255;
  if (first >> 25 == 0x3f) // v_readfirstlane_b32
    return (first >> 9 & 0xff) == 2 && (first >> 17 & 0xff) == 255;
  uint32_t opcode = first >> 16 & 0x3ff;
  bool readsLane = generation <= 9 ? opcode == 0x289 || opcode == 0x142 : opcode == 0x360;
  return prefix == vop3Prefix(generation) && (opcode < 0x100 || readsLane) && (first & 0xff) == 255;
}

/// LLVM narrows the first two sources of an f8f6f4 matrix instruction to fit their formats, and
/// does not check that they are tuples of VGPRs.
bool hasBadMatrixSource(uint64_t words, unsigned generation) {
  uint32_t opcode = words >> 16 & 0xffff;
  bool isMixedFormat =
      generation == 9 ? opcode == 0xd3ad || opcode == 0xd3ae : generation >= 12 && opcode == 0xcc33;
  auto isTuple = [&](uint32_t source) {
    return source >= 256 && source % 2 == 0 && source + (generation == 9 ? 8 : 16) <= 512;
  };
  return isMixedFormat && !(isTuple(words >> 32 & 0x1ff) && isTuple(words >> 41 & 0x1ff));
}

/// Whether two more words follow that hold the matrix instruction itself.
bool isScalePrefix(uint32_t first, unsigned generation) {
  uint32_t opcode = first >> 16;
  return generation == 9 ? opcode == 0xd3ac
                         : generation >= 12 && (opcode == 0xcc35 || opcode == 0xcc3a);
}

/// The barriers of gfx12 take m0 or an inline constant.
bool hasLiteralBarrier(uint32_t first, unsigned generation) {
  uint32_t opcode = first >> 8 & 0xff;
  bool isBarrier = (opcode >= 0x4e && opcode <= 0x52) || opcode == 0x57;
  return generation >= 12 && first >> 23 == 0x17d && isBarrier && (first & 0xff) >= 254;
}

} // namespace

bool crashesLlvm(Code code, unsigned generation) {
  auto words = leading<uint64_t>(code);
  if (isScalePrefix(words, generation) && code.size() >= 16) {
    bool hasLiteralScale = (words >> 32 & 0x1fe) == 254 || (words >> 41 & 0x1fe) == 254;
    if (hasLiteralScale || hasBadMatrixSource(leading<uint64_t>(code.subspan(8)), generation))
      return true;
  }
  return hasBadMatrixSource(words, generation) ||
         hasReservedSelector(words, words >> 32, generation) ||
         hasLiteralInVop3(words, words >> 32, generation) ||
         hasLiteralForRegister(words, words >> 32, generation) ||
         hasLiteralBarrier(words, generation);
}

bool hasMisreadConstant(uint64_t words, unsigned generation) {
  uint32_t opcode = static_cast<uint32_t>(words) >> 25;
  uint32_t multiplyAdd =
      generation >= 10 ? 0x37 : 0x24; // With a constant: v_fmamk_f16, v_madmk_f16.
  return (opcode == multiplyAdd || opcode == multiplyAdd + 1) && words >> 39 == 1;
}

std::vector<uint64_t> optionalFields(uint32_t firstWord, unsigned generation) {
  switch (firstWord >> 23) {
  case 0x17d: // SOP1: sdst, ssrc0.
    return {bits(16, 7), bits(0, 8)};
  case 0x17f: // SOPP: the immediate.
    return {bits(0, 16)};
  default:
    break;
  }
  if (firstWord >> 25 == 0x3f) // VOP1: vdst, src0.
    return {bits(17, 8), bits(0, 9)};
  uint32_t prefix = firstWord >> 26;
  if (prefix == vop3Prefix(generation)) // VOP3: src2, src1.
    return {bits(50, 9), bits(41, 9)};
  if (prefix == 0x36) // DS: vdst, data1, data0, addr.
    return {bits(56, 8), bits(48, 8), bits(40, 8), bits(32, 8)};
  if (prefix == 0x37) // FLAT: vdst, data.
    return {bits(56, 8), bits(40, 8)};
  if (prefix == 0x38 || prefix == 0x3a) // MUBUF and MTBUF: vaddr.
    return {bits(32, 8)};
  return {};
}

} // namespace kloupe::isa::gcn
