#include "isa/gcn/opcode_table.h"

#include "isa/gcn/fields.h"
#include "isa/gcn/opcode_rows.h"
#include "support/text.h"

#include <algorithm>
#include <optional>

namespace kloupe::isa::gcn {
namespace {

/// The mnemonics that one entry of a row stands for.
std::vector<std::string> expandComparisons(std::string_view pattern) {
  size_t star = pattern.find('*');
  if (star == std::string_view::npos)
    return {std::string(pattern)};
  std::string_view conditions = pattern[star + 2] == 'f'
                                    ? "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru"
                                    : "f lt eq le gt ne ge t";
  std::vector<std::string> mnemonics;
  for (std::string_view condition : split(conditions, ' '))
    mnemonics.push_back(std::string(pattern).replace(star, 1, condition));
  return mnemonics;
}

bool mentions(const OpcodeRow &row, std::string_view field) {
  return row.operands.find(field) != std::string_view::npos;
}

void findPlainOperands(Opcode &opcode) {
  size_t count = 0;
  for (const Operand &operand : opcode.operands) {
    if (operand.isModifier())
      opcode.modifierBits |= operand.field.mask();
    else if (operand.kind != Kind::Register || operand.extent != Extent::Fixed)
      return;
    opcode.modifierBits |= operand.negate.mask() | operand.absolute.mask();
    count += !operand.isModifier();
  }
  opcode.plainOperands = opcode.operands.first(count);
}

/// Where the opcodes of a short vector encoding begin among those of VOP3.
std::optional<unsigned> vop3Offset(const OpcodeRow &row) {
  if (mentions(row, "constant")) // VOP3 has no room for one.
    return std::nullopt;
  switch (row.encoding) {
  case Encoding::Vopc:
    return 0;
  case Encoding::Vop2:
    return 256;
  case Encoding::Vop1:
    return 384;
  default:
    return std::nullopt;
  }
}

} // namespace

const OpcodeTable &OpcodeTable::of(unsigned generation) {
  if (generation == 6) {
    static const OpcodeTable gfx6(6);
    return gfx6;
  }
  static const OpcodeTable gfx7(7);
  return gfx7;
}

OpcodeTable::OpcodeTable(unsigned generation) : number(generation) {
  Availability absent = generation == 6 ? Availability::Gfx7Only : Availability::Gfx6Only;
  for (const OpcodeRow &row : opcodeRows())
    if (row.availability != absent)
      addRow(row);
  index();
}

void OpcodeTable::add(Encoding encoding, unsigned value, std::string mnemonic, bool knownToLlvm,
                      std::span<const Operand> operands) {
  const Layout &layout = layoutOf(encoding);
  bool hasConstant = std::ranges::find(operands, Kind::Constant, &Operand::kind) != operands.end();
  opcodes.push_back({.mnemonic = std::move(mnemonic),
                     .encoding = encoding,
                     .index = static_cast<uint16_t>(opcodes.size()),
                     .size = hasConstant ? uint8_t{8} : layout.size,
                     .knownToLlvm = knownToLlvm,
                     .bits = layout.opcode.put(layout.prefix << (32 - layout.prefixBits), value),
                     .operands = operands});
  findPlainOperands(opcodes.back());
}

void OpcodeTable::addRow(const OpcodeRow &row) {
  std::span<const Operand> operands =
      shapes.emplace_back(parseOperands(row.encoding, row.operands));
  std::optional<unsigned> offset = vop3Offset(row);
  std::span<const Operand> longOperands;
  if (offset)
    longOperands = shapes.emplace_back(parseOperands(Encoding::Vop3, row.operands));
  // LLVM has only the short form of the instructions that move a value to or from one lane.
  bool movesLane = mentions(row, "lane") || mentions(row, "sdst");
  bool hasSuffix = offset && !movesLane && !row.operands.empty();

  unsigned value = 0;
  for (std::string_view entry : split(row.mnemonics, ' ')) {
    if (entry.front() >= '0' && entry.front() <= '9') {
      value = std::stoul(std::string(entry));
      continue;
    }
    bool known = entry.front() != '?';
    for (const std::string &mnemonic : expandComparisons(entry.substr(known ? 0 : 1))) {
      add(row.encoding, value, hasSuffix ? mnemonic + "_e32" : mnemonic, known, operands);
      if (offset)
        add(Encoding::Vop3, *offset + value, mnemonic + "_e64", known && !movesLane, longOperands);
      ++value;
    }
  }
}

void OpcodeTable::index() {
  slots.push_back(nullptr); // For the prefixes that no encoding has.
  for (const Layout &layout : layouts()) {
    Selector selector{static_cast<uint16_t>(slots.size()), layout.opcode};
    slots.resize(slots.size() + (size_t{1} << layout.opcode.width));
    for (uint32_t prefix = 0; prefix < selectors.size(); ++prefix)
      if (selectors[prefix].firstSlot == 0 && prefix >> (9 - layout.prefixBits) == layout.prefix)
        selectors[prefix] = selector;
    for (const Opcode &opcode : opcodes)
      if (opcode.encoding == layout.encoding)
        slots[selector.firstSlot + layout.opcode.get(opcode.bits)] = &opcode;
  }
}

} // namespace kloupe::isa::gcn
