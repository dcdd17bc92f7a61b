#include "isa/gcn/operand_printer.h"

#include "isa/gcn/fields.h"
#include "isa/gcn/immediates.h"

#include <algorithm>
#include <bit>

namespace kloupe::isa::gcn {
namespace {

/// Copies the whole Name, which is one move, and keeps its text.
char *writeName(char *out, const Name &name) {
  std::memcpy(out, &name, sizeof name);
  return out + name.size;
}

RegisterValue fixedValue(const Operand &operand, Words words) {
  return {operand.base + operand.field.get(words) * operand.scale, operand.dwords};
}

bool isAllowed(const Operand &operand, unsigned operandCode, const Name &name) {
  unsigned isRegister = operandCode - code::firstConstant >= code::firstVgpr - code::firstConstant;
  return (unsigned{name.size != 0} & (isRegister | unsigned{operand.takesConstants})) != 0;
}

/// Whether `magnitude` is 0.5, 1, 2 or 4 in a format where 0.5 is `half` and doubling adds `step`.
bool isInlineFloat(uint32_t magnitude, uint32_t half, uint32_t step) {
  return magnitude >= half && magnitude <= half + 3 * step && (magnitude - half) % step == 0;
}

bool fitsInline(uint32_t value, Literal type) {
  if (value <= 64)
    return true;
  switch (type) {
  case Literal::Bits32:
    return value >= 0xfffffff0 || isInlineFloat(value & 0x7fffffff, 0x3f000000, 0x800000);
  case Literal::Float64:
    return isInlineFloat(value & 0x7fffffff, 0x3fe00000, 0x100000);
  case Literal::Float16:
    return value >= 0xfff0 || isInlineFloat(value & 0x7fff, 0x3800, 0x400);
  default:
    return false;
  }
}

char *writeForced(char *out, uint32_t value) {
  return writeText(writeHex(writeText(out, "lit("), value), ")");
}

char *writeLiteral(char *out, uint32_t value, Literal type) {
  if (type == Literal::Float16)
    value &= 0xffff;
  return fitsInline(value, type) ? writeForced(out, value) : writeHex(out, value);
}

/// A minus sign would make a constant another constant, so LLVM spells that case out.
char *writeModified(char *out, const Name &name, bool negate, bool absolute, bool isConstant) {
  if (negate && !absolute && isConstant)
    return writeText(writeName(writeText(out, "neg("), name), ")");
  if (negate)
    *out++ = '-';
  return absolute ? writeText(writeName(writeText(out, "|"), name), "|") : writeName(out, name);
}

/// With `compr`, each of the first two fields holds a pair of sources.
RegisterValue exportedValue(const Operand &operand, Words words) {
  unsigned number = operand.field.shift / 8 - 4;
  BitField place = operand.field;
  if (field::exportCompressed.get(words)) {
    place.shift = 32 + number / 2 * 8;
    number -= number % 2;
  }
  return {operand.base + place.get(words), field::exportEnable.get(words) >> number & 1};
}

char *writeModifier(char *out, const Operand &operand, uint32_t value) {
  static constexpr std::string_view scales[] = {"", "mul:2", "mul:4", "div:2"};
  if (value == (operand.kind == Kind::Format ? defaultFormat : 0))
    return out;
  switch (operand.kind) {
  case Kind::NamedNumber:
    return writeDecimal(writeText(writeText(out, operand.name), ":"), value);
  case Kind::NamedMask:
    return writeHex(writeText(writeText(out, operand.name), ":"), value);
  case Kind::OptionalCount:
    return writeDecimal(out, value);
  case Kind::OutputScale:
    return writeText(out, scales[value]);
  case Kind::Swizzle:
    return writeSwizzle(out, value);
  case Kind::Format:
    return writeFormat(out, value, false);
  default:
    return writeText(out, operand.name);
  }
}

} // namespace

RegisterValue registerValue(const Opcode &opcode, const Operand &operand, Words words) {
  unsigned number = fixedValue(operand, words).code;
  switch (operand.extent) {
  case Extent::Fixed:
    break;
  case Extent::BufferAddress:
    return {number, field::bufferAddr64.get(words)
                        ? 2
                        : field::bufferOffen.get(words) + field::bufferIdxen.get(words)};
  case Extent::BufferLoad:
    if (opcode.encoding == Encoding::Mubuf && field::bufferLds.get(words))
      return {};
    return {number, operand.dwords + field::bufferTfe.get(words)};
  case Extent::ImageData:
    return {number,
            std::max(std::popcount(field::imageMask.get(words)), 1) + field::imageTfe.get(words)};
  case Extent::GatherData:
    return {number, 4 + field::imageTfe.get(words)};
  case Extent::Returned:
    return {number, operand.dwords * field::flatGlc.get(words)};
  case Extent::Exported:
    return exportedValue(operand, words);
  }
  return {number, operand.dwords};
}

const Name *OperandPrinter::findName(const Operand &operand, RegisterValue value) const {
  const Name &name = names.of(value.code, value.dwords);
  return isAllowed(operand, value.code, name) ? &name : nullptr;
}

inline char *OperandPrinter::writeRegister(char *out, const Opcode &opcode, const Operand &operand,
                                           Words words, unsigned &size) const {
  RegisterValue value = operand.extent == Extent::Fixed ? fixedValue(operand, words)
                                                        : registerValue(opcode, operand, words);
  if (const Name *name = findName(operand, value)) [[likely]] {
    bool negate = operand.negate.get(words);
    bool absolute = operand.absolute.get(words);
    if (!negate && !absolute) [[likely]]
      return writeName(out, *name);
    return writeModified(out, *name, negate, absolute,
                         value.code >= code::firstConstant && value.code < 248);
  }
  if (value.dwords == 0) {
    bool isOff = operand.extent == Extent::BufferAddress || operand.extent == Extent::Exported;
    return isOff ? writeText(out, "off") : out;
  }
  if (value.code != code::literal || operand.literal == Literal::None)
    return nullptr;
  size = 8;
  return writeLiteral(out, field::secondWord.get(words), operand.literal);
}

char *OperandPrinter::writeScalarOffset(char *out, uint32_t value, Words words,
                                        unsigned &size) const {
  constexpr uint32_t immediateFlag = 0x100;
  if (value & immediateFlag)
    return writeHex(out, value - immediateFlag);
  if (value == code::literal && generation == 7) {
    size = 8;
    uint32_t offset = field::secondWord.get(words);
    return offset < immediateFlag ? writeForced(out, offset) : writeHex(out, offset);
  }
  const Name &name = names.of(value, 1);
  bool isRegister = value < code::firstConstant || (value > 250 && value < 254);
  return isRegister && name.size != 0 ? writeName(out, name) : nullptr;
}

char *OperandPrinter::writeOne(char *out, const Opcode &opcode, const Operand &operand, Words words,
                               unsigned &size) const {
  static constexpr std::string_view parameters[] = {"p10", "p20", "p0"};
  uint32_t value = operand.field.get(words);
  switch (operand.kind) {
  case Kind::Register:
    return writeRegister(out, opcode, operand, words, size);
  case Kind::ScalarOffset:
    return writeScalarOffset(out, value, words, size);
  case Kind::Constant:
  case Kind::Hex:
    return writeHex(out, value);
  case Kind::Count:
    return value <= 64 ? writeDecimal(out, value) : writeHex(out, value);
  case Kind::Target:
    return writeDecimal(out, value);
  case Kind::WaitCounts:
    return writeWaitCounts(out, value);
  case Kind::Message:
    return writeMessage(out, value);
  case Kind::HardwareRegister:
    return writeHardwareRegister(out, value);
  case Kind::Attribute:
    return writeAttribute(out, value);
  case Kind::Parameter:
    return value < std::size(parameters) ? writeText(out, parameters[value]) : nullptr;
  case Kind::ExportTarget:
    return writeExportTarget(out, value);
  default:
    return writeModifier(out, operand, value);
  }
}

/// The commonest case, without a branch that depends on the operands: registers and inline
/// constants alone. Null for anything else.
inline char *OperandPrinter::writePlain(char *out, const Opcode &opcode, Words words) const {
  if (opcode.plainOperands.empty() || (words & opcode.modifierBits) != 0)
    return nullptr;

  bool allNamed = true;
  for (const Operand &operand : opcode.plainOperands) {
    RegisterValue value = fixedValue(operand, words);
    const Name &name = names.of(value.code, value.dwords);
    allNamed &= isAllowed(operand, value.code, name);
    out = writeText(writeName(out, name), ", ");
  }
  return allNamed ? out - 2 : nullptr;
}

char *OperandPrinter::write(char *out, const Opcode &opcode, Words words, unsigned &size) const {
  size = opcode.size;
  if (char *end = writePlain(out, opcode, words))
    return end;
  // Each operand is followed by ", ". A modifier takes the comma back, and so does the end.
  char *start = out;
  char *end = out;
  for (const Operand &operand : opcode.operands) {
    char *next = nullptr;
    if (operand.kind == Kind::Register) {
      next = writeRegister(out, opcode, operand, words, size);
    } else {
      if (operand.isModifier()) {
        if (operand.field.get(words) == 0 && operand.kind != Kind::Format)
          continue;
        *end = ' ';
        out = end == start ? end : end + 1;
      }
      next = writeOne(out, opcode, operand, words, size);
    }
    if (!next)
      return nullptr;
    if (next != out) {
      end = next;
      out = operand.kind == Kind::ExportTarget ? writeText(end, " ") : writeText(end, ", ");
    }
  }
  return end;
}

unsigned OperandPrinter::measure(const Opcode &opcode, Words words) const {
  unsigned size = opcode.size;
  Buffer unused;
  if (writePlain(unused.data(), opcode, words & ~opcode.modifierBits))
    return size;
  for (const Operand &operand : opcode.operands) {
    if (operand.isModifier())
      break;
    bool isNamed =
        operand.kind == Kind::Register && findName(operand, registerValue(opcode, operand, words));
    if (!isNamed && !writeOne(unused.data(), opcode, operand, words, size))
      return 0;
  }
  return size;
}

} // namespace kloupe::isa::gcn
