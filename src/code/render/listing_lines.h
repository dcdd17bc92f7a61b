// The lines of a listing. A large one spends most of its time here, so each line is put together
// in place, without formatting calls.
#pragma once

#include "isa/gcn/reader.h"
#include "model/instruction.h"
#include "support/files.h"

#include <span>
#include <vector>

namespace kloupe::render {

struct LineLayout {
  std::string_view comment = "//"; ///< One or two characters.
  unsigned mnemonicWidth = 0;      ///< Padded to this, before `gap`.
  unsigned gap = 1;
  unsigned commentColumn = 56;
  unsigned addressDigits = 12; ///< 0 for no comment at all.
  unsigned wordBytes = 4;      ///< 1, 4 or 8: how the bytes are grouped into numbers.
};

class LineWriter {
public:
  /// With no `destination`, the text is kept until it is flushed to one.
  LineWriter(Output *destination, const LineLayout &chosen)
      : output(destination), layout(chosen), buffer(2 * chunk) {}

  /// `text` is made printable, and a line end is added.
  void line(std::string_view text);
  /// `mnemonic` and `operands` must be printable.
  void instruction(std::string_view mnemonic, std::string_view operands, uint64_t address,
                   std::span<const uint8_t> bytes, std::string_view remark);
  /// The same for the plain case, with few enough arguments to pass them all in registers.
  void instruction(const model::Instruction &decoded, uint64_t address, const uint8_t *bytes);
  /// Lists what Reader::writePlain gives, in at most `mostBytes` of `code`. Gives how many that
  /// took. The layout must be the default.
  size_t plainInstructions(isa::gcn::Reader &reader, isa::gcn::Code code, uint64_t address,
                           uint64_t mostBytes);
  /// Must be called last.
  void flush(Output &destination);

private:
  static constexpr size_t chunk = size_t{128} << 10;

  void writeLine(std::string_view mnemonic, std::string_view operands, uint64_t address,
                 std::span<const uint8_t> bytes, std::string_view remark);
  char *reserve(size_t count);

  Output *output;
  LineLayout layout;
  std::vector<char> buffer;
  size_t used = 0;
};

} // namespace kloupe::render
