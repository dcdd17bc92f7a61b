// The opcodes of gfx6 and gfx7 with the place and kind of every operand, for both directions.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::isa::gcn {

// clang-format off
enum class Encoding : uint8_t {
  Sop2, Sopk, Sop1, Sopc, Sopp, Smrd, Vop2, Vop1, Vopc, Vop3, Vintrp, Ds, Flat, Mubuf, Mtbuf, Mimg, Exp
};
// clang-format on

/// Both words of an instruction, the first in the low half.
using Words = uint64_t;

struct BitField {
  uint8_t shift = 0;
  uint8_t width = 0; ///< 0 for a field that does not exist, which reads as 0.
  uint32_t ones = static_cast<uint32_t>((Words{1} << width) - 1);

  constexpr Words mask() const { return Words{ones} << shift; }
  constexpr uint32_t get(Words words) const { return static_cast<uint32_t>(words >> shift) & ones; }
  constexpr Words put(Words words, Words value) const {
    return (words & ~mask()) | ((value << shift) & mask());
  }
};

enum class Kind : uint8_t {
  Register, ///< Or an inline constant or a literal: anything that has an operand code.
  ScalarOffset,
  Constant, ///< The second word, always.
  Hex,
  Count,
  Target,
  WaitCounts,
  Message,
  HardwareRegister,
  Attribute,
  Parameter,
  ExportTarget,
  // The rest are modifiers, which have no comma before them and are left out at their default.
  Flag,
  NamedNumber,
  NamedMask,
  OptionalCount,
  OutputScale,
  Swizzle,
  Format,
};

/// How other fields change the number of registers in an operand.
enum class Extent : uint8_t {
  Fixed,
  BufferAddress, ///< `off`, or one each for index and offset, or two for a 64-bit address.
  BufferLoad,    ///< One more with tfe; none with lds.
  ImageData,     ///< One for each bit of dmask, and one more with tfe.
  GatherData,    ///< Four, and one more with tfe.
  Returned,      ///< None without glc.
  Exported,      ///< `off` unless enabled.
};

/// Decides which literals an assembler would shorten to an inline constant.
enum class Literal : uint8_t { None, Bits32, Integer64, Float64, Float16 };

enum class Use : uint8_t { Read, Write, ReadWrite, ReadWriteIfGlc };

struct Operand {
  std::string_view name;
  Kind kind = Kind::Register;
  BitField field;
  Use use = Use::Read;
  /// A Register's operand code is `base` + the field times `scale`.
  uint16_t base = 0;
  uint8_t scale = 1;
  uint8_t dwords = 1;
  Extent extent = Extent::Fixed;
  Literal literal = Literal::None;
  bool takesConstants = false;
  BitField negate;
  BitField absolute;

  bool isModifier() const { return kind >= Kind::Flag; }
};

struct Opcode {
  std::string mnemonic; ///< With _e32 or _e64 where both exist.
  Encoding encoding = Encoding::Sop2;
  uint16_t index = 0; ///< In OpcodeTable::all().
  uint8_t size = 4;   ///< Without a literal.
  bool knownToLlvm = true;
  Words bits = 0; ///< Those that select this opcode.
  std::span<const Operand> operands;
  /// Not empty if these are all the operands but for modifiers, and are registers of a fixed width.
  std::span<const Operand> plainOperands;
  Words modifierBits = 0; ///< With those of the operands' signs.
};

namespace code {
constexpr unsigned vcc = 106;
constexpr unsigned firstConstant = 128;
constexpr unsigned literal = 255;
constexpr unsigned firstVgpr = 256;
constexpr unsigned count = 512;
} // namespace code

class OpcodeTable {
public:
  /// `generation` is 6 or 7.
  static const OpcodeTable &of(unsigned generation);
  explicit OpcodeTable(unsigned generation);
  OpcodeTable(const OpcodeTable &) = delete;
  OpcodeTable &operator=(const OpcodeTable &) = delete;

  unsigned generation() const { return number; }
  std::span<const Opcode> all() const { return opcodes; }
  /// The opcode that an instruction's first word selects, or null.
  const Opcode *find(uint32_t word) const {
    const Selector &selector = selectors[word >> prefixShift];
    return slots[selector.firstSlot + selector.opcode.get(word)];
  }

private:
  /// The top nine bits tell the encodings apart.
  static constexpr unsigned prefixShift = 23;
  struct Selector {
    uint16_t firstSlot = 0;
    BitField opcode;
  };

  void add(Encoding encoding, unsigned value, std::string mnemonic, bool knownToLlvm,
           std::span<const Operand> operands);
  void addRow(const struct OpcodeRow &row);
  void index();

  unsigned number;
  std::vector<std::vector<Operand>> shapes;
  std::vector<Opcode> opcodes;
  std::array<Selector, 512> selectors;
  std::vector<const Opcode *> slots;
};

} // namespace kloupe::isa::gcn
