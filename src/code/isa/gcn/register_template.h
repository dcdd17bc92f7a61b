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

  /// False if there is no VGPR to mark, or one so high that its tuple might not exist.
  bool applies() const { return count != 0 && !isTooHigh; }
  uint64_t markedWords() const { return marked; }

  /// LLVM's text of the marked words, with holes for the markers. Nothing if one is not there.
  std::optional<std::string> withHoles(std::string_view text) const;
  /// Fills the holes with this instruction's registers. Eight zeros must follow `holed`.
  void fill(std::string_view holed, std::string &text) const;

private:
  static constexpr unsigned mostFields = 4;

  void mark(unsigned shift);
  /// A source of nine bits, of which the highest says that it is a VGPR.
  void markSource(unsigned shift);
  unsigned marker(unsigned field) const;

  uint64_t marked;
  std::array<uint8_t, mostFields> registers{};
  unsigned count = 0;
  bool isTooHigh = false;
};

} // namespace kloupe::isa::gcn
