#include "isa/mc/amdgpu_screen.h"

namespace kloupe::isa::mc {
namespace {

constexpr uint64_t bits(unsigned first, unsigned count) {
  return ((uint64_t{1} << count) - 1) << first;
}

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

} // namespace

bool crashesLlvm(gcn::Code code, unsigned generation) {
  auto words = gcn::leading<uint64_t>(code);
  return hasReservedSelector(words, words >> 32, generation);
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
  if (prefix == (generation >= 10 ? 0x35 : 0x34)) // VOP3: src2, src1.
    return {bits(50, 9), bits(41, 9)};
  if (prefix == 0x36) // DS: vdst, data1, data0, addr.
    return {bits(56, 8), bits(48, 8), bits(40, 8), bits(32, 8)};
  if (prefix == 0x37) // FLAT: vdst, data.
    return {bits(56, 8), bits(40, 8)};
  if (prefix == 0x38 || prefix == 0x3a) // MUBUF and MTBUF: vaddr.
    return {bits(32, 8)};
  return {};
}

} // namespace kloupe::isa::mc
