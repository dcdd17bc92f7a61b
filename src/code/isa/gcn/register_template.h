// Most instructions of a program differ from an earlier one only in their VGPRs. So LLVM is asked
// about a copy with marker registers, and its text then serves for any registers.
//
// Nothing here knows which opcodes have which operands. A field that turns out to be no VGPR leaves
// its marker out of the text, and such an instruction gets no template.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kloupe::isa::gcn {

class RegisterTemplate {
public:
  /// `words` are the first two of an instruction.
  RegisterTemplate(uint64_t words, unsigned generation);

  /// False if a VGPR is so high that its tuple might not exist.
  bool applies() const { return !isTooHigh; }
  uint64_t markedWords() const { return marked; }

  /// The pattern of LLVM's text of the marked words, with holes for the markers. Nothing if one is
  /// not there.
  std::optional<std::string> patternOf(std::string_view text) const;
  /// Fills the holes with this instruction's registers. Sixteen bytes must follow `pattern`.
  /// Gives the end of the text, which with what it overwrites after that fits in `fillRoom`.
  char *fill(std::string_view pattern, char *out) const;

  static constexpr size_t longestText = 256, fillRoom = longestText + 64;
  static constexpr unsigned mostFields = 4;

private:
  unsigned marker(unsigned field) const;

  uint64_t marked;
  /// Of a register in its marker: from gfx9 the lowest, since tuples may have to be even, and from
  /// gfx11 the highest, which selects a half of a register in a 16-bit instruction.
  uint8_t keptBits;
  /// Zero for a field that is not marked. The last is for the hole that stays empty.
  std::array<uint16_t, 2 * mostFields> registers{0, 0, 0, 0, 0, 0, 0, 256};
  bool isTooHigh = false;
};

} // namespace kloupe::isa::gcn
