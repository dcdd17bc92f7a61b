#include "front/ptx/matrix/fragments.h"

#include "device/group.h"

#include <cfenv>

namespace kloupe::engine::ptx {
namespace {

uint64_t fieldOf(std::span<const uint8_t> bytes, size_t index, unsigned bits) {
  uint64_t field = 0;
  if (bits < 8)
    return bytes[index * bits / 8] >> (index * bits % 8) & ((1U << bits) - 1);
  std::memcpy(&field, &bytes[index * bits / 8], bits / 8);
  return field;
}

void setField(std::span<uint8_t> bytes, size_t index, unsigned bits, uint64_t field) {
  if (bits >= 8) {
    std::memcpy(&bytes[index * bits / 8], &field, bits / 8);
    return;
  }
  const unsigned shift = index * bits % 8;
  const unsigned mask = ((1U << bits) - 1) << shift;
  uint8_t &byte = bytes[index * bits / 8];
  byte = (byte & ~mask) | (field << shift & mask);
}

void takeCell(const Carried &packed, size_t index, Matrix &matrix, size_t cell) {
  const unsigned bits = bitsOf(matrix.element);
  matrix.cells[cell] = fieldOf(packed.bytes, index, bits);
  const bool isUnset = !packed.unset.empty() && fieldOf(packed.unset, index, bits) != 0;
  matrix.origins[cell] = isUnset ? *packed.origin + 1 : 0;
}

void giveCell(const Carried &packed, size_t index, const Matrix &matrix, size_t cell) {
  const unsigned bits = bitsOf(matrix.element);
  setField(packed.bytes, index, bits, matrix.cells[cell]);
  if (packed.unset.empty())
    return;
  setField(packed.unset, index, bits, matrix.origins[cell] != 0 ? UINT64_MAX : 0);
  if (matrix.origins[cell] != 0)
    *packed.origin = matrix.origins[cell] - 1;
}

size_t firstCellOf(const Fragment &fragment, uint32_t item) {
  return size_t{item} * fragment.perThread % fragment.cells.size();
}

bool goTogether(Element sum, Element a, Element b) {
  if (bitsOf(a) != bitsOf(b) || isFloat(a) != isFloat(b) || (bitsOf(a) > 8 && a != b) ||
      a == Element::F32 || a == Element::S32)
    return false;
  if (!isFloat(a))
    return sum == Element::S32;
  if (a == Element::F64)
    return sum == Element::F64;
  return sum == Element::F32 || (sum == Element::F16 && (a == Element::F16 || bitsOf(a) == 8));
}

} // namespace

Shape takeShape(Instruction &instruction) {
  for (const std::string_view word : instruction.modifiers) {
    Shape shape;
    llvm::StringRef rest = word;
    if (rest.consume_front("m") && !rest.consumeInteger(10, shape.m) && rest.consume_front("n") &&
        !rest.consumeInteger(10, shape.n) &&
        (rest.empty() || (rest.consume_front("k") && !rest.getAsInteger(10, shape.k)))) {
      instruction.accept(word);
      return shape;
    }
  }
  fail("{} needs a shape, such as .m16n8k16", instruction.mnemonic);
}

Element takeElement(Instruction &instruction) {
  for (const std::string_view word : instruction.modifiers)
    if (const std::optional<Element> element = findElement(word)) {
      instruction.accept(word);
      return *element;
    }
  instruction.refuse();
}

bool takeRowMajor(Instruction &instruction) {
  return instruction.takeOneOf({"row", "col"}) == "row";
}

bool takeSparse(Instruction &instruction) {
  return !instruction.acceptOneOf({"sp", "sp::ordered_metadata"}).empty();
}

Arithmetic takeArithmetic(Instruction &instruction, Element d, Element a, Element b, Element c) {
  if (!goTogether(d, a, b) || !goTogether(c, a, b))
    fail("the types of {} do not go together", instruction.mnemonic);
  Arithmetic arithmetic{.result = d, .saturates = instruction.accept("satfinite")};
  if (a == Element::B1) {
    arithmetic.countsXor = instruction.takeOneOf({"xor", "and"}) == "xor";
    instruction.takeOneOf({"popc"});
  }
  const std::string_view rounding =
      a == Element::F64 ? instruction.acceptOneOf({"rn", "rz", "rm", "rp"}) : "";
  if (!rounding.empty() && rounding != "rn")
    arithmetic.rounding = rounding == "rz"   ? FE_TOWARDZERO
                          : rounding == "rm" ? FE_DOWNWARD
                                             : FE_UPWARD;
  return arithmetic;
}

llvm::Value *readFragment(Lifter &lifter, const PtxOperand &operand, const Fragment &fragment) {
  // The type only matters for a literal.
  const PtxType type = fragment.element == Element::F64   ? f64
                       : fragment.element == Element::F32 ? f32
                                                          : b32;
  return readRegisters(lifter, operand, fragment.registers(), type);
}

llvm::Type *typeOfFragment(Lifter &lifter, const Fragment &fragment) {
  return registersType(lifter, fragment.registers(), fragment.registerBits());
}

Site warpSite(std::shared_ptr<const Service> service, uint32_t firstCarried, uint64_t alignment) {
  return {.operation = Operation::Meet,
          .alignment = alignment,
          .party = Party::SubGroup,
          .service = std::move(service),
          .firstCarried = firstCarried};
}

void unpackCells(const Carried &packed, Matrix &matrix, size_t first, size_t step) {
  const size_t count = packed.bytes.size() * 8 / bitsOf(matrix.element);
  for (size_t index = 0; index < count; ++index)
    takeCell(packed, index, matrix, first + index * step);
}

void packCells(const Carried &packed, const Matrix &matrix, size_t first, size_t step) {
  const size_t count = packed.bytes.size() * 8 / bitsOf(matrix.element);
  for (size_t index = 0; index < count; ++index)
    giveCell(packed, index, matrix, first + index * step);
}

Matrix gather(Group &group, uint32_t site, Items items, size_t operand, const Fragment &fragment) {
  Matrix matrix(fragment.element, fragment.rows, fragment.columns);
  for (const uint32_t item : items) {
    const Carried registers = group.operands(site, item)[operand];
    const size_t first = firstCellOf(fragment, item);
    // Backwards, since the first copy of a cell is the one that counts.
    for (size_t index = fragment.perThread; index-- > 0;)
      takeCell(registers, index, matrix, fragment.cells[first + index]);
  }
  return matrix;
}

void scatter(Group &group, uint32_t site, Items items, const Fragment &fragment,
             const Matrix &matrix) {
  for (const uint32_t item : items) {
    const Carried registers = group.operands(site, item).outcome();
    const size_t first = firstCellOf(fragment, item);
    for (size_t index = 0; index < fragment.perThread; ++index)
      giveCell(registers, index, matrix, fragment.cells[first + index]);
  }
}

std::vector<uint32_t> gatherWords(Group &group, uint32_t site, Items items, size_t operand,
                                  size_t threads) {
  std::vector<uint32_t> words(threads);
  for (const uint32_t item : items)
    words[item % threads] = group.operands(site, item).bits(operand);
  return words;
}

void requireThreads(Group &group, uint32_t site, Items items, uint32_t threads) {
  const uint32_t present = group.context.items - items.front() / threads * threads;
  if (present < threads)
    group.report(FindingKind::BarrierDivergence, site, [&](Finding &finding) {
      finding.message =
          fmt::format("`{}` needs all {} threads of a {}, and the block has only {} in this one",
                      group.info.sites[site].builtin, threads,
                      threads == warpSize ? "warp" : "warpgroup", present);
    });
}

} // namespace kloupe::engine::ptx
