// Matrix products: CDNA's MFMA and RDNA's WMMA. Each is D = A B + C, for one or more blocks, with
// the elements spread over lanes and registers as AMD's manuals lay them out. They ignore EXEC.
#include "front/amd/execute/machine.h"
#include "support/text.h"

#include <cstdio>

namespace kloupe::amd {
namespace {

enum class Format : uint8_t { F64, F32, Xf32, F16, Bf16, Fp8, Bf8, I32, I8, I4 };

unsigned widthOf(Format format) {
  static constexpr unsigned widths[] = {64, 32, 32, 16, 16, 8, 8, 32, 8, 4};
  return widths[static_cast<size_t>(format)];
}

std::optional<Format> formatNamed(std::string_view name) {
  static constexpr std::string_view names[] = {"f64", "f32", "xf32", "f16",    "bf16",
                                               "fp8", "bf8", "i32",  "i8 iu8", "iu4"};
  for (size_t index = 0; index < std::size(names); ++index)
    if (isOneOf(name, names[index]))
      return static_cast<Format>(index);
  return std::nullopt;
}

struct Shape {
  unsigned size = 0; ///< M, and N too.
  unsigned depth = 0;
  Format a{}, b{}, sum{};
  bool isWmma = false;
  bool isSparse = false;
};

/// From a name such as v_mfma_f32_32x32x4_2b_f16, v_mfma_i32_4x4x4i8 or
/// v_wmma_f32_16x16x16_fp8_bf8.
std::optional<Shape> shapeOf(const std::string &name) {
  std::vector<std::string_view> words = split(name, '_');
  Shape shape{.isWmma = words[1] == "wmma", .isSparse = words[1] == "smfmac"};
  int length = 0;
  if (words.size() < 4 ||
      std::sscanf(std::string(words[3]).c_str(), "%*u%*[x]%u%*[x]%u%n", &shape.size, &shape.depth,
                  &length) != 2) // NOLINT(cert-err34-c)
    return std::nullopt;
  words[3].remove_prefix(length);
  std::vector<Format> formats;
  for (std::string_view word : std::span(words).subspan(2))
    if (std::optional<Format> format = formatNamed(word))
      formats.push_back(*format);
  if (formats.size() < 2)
    return std::nullopt;
  shape.sum = formats[0];
  shape.a = formats[1];
  shape.b = formats.back();
  return shape;
}

/// An element's place: its lane, and its number among those of that lane.
struct Cell {
  unsigned lane;
  unsigned item;
};

class Product {
public:
  Product(Machine &owner, const Step &step)
      : machine(owner), operation(step.operation), operands(*step.operands),
        shape(*shapeOf(operands.name)), lanes(owner.target.lanes),
        isGfx11(owner.target.generation == 11),
        blocks(shape.isWmma ? 1
                            : operation.result.count * 32 * lanes / widthOf(shape.sum) /
                                  (shape.size * shape.size)) {}

  void run() {
    std::vector<VectorValue> results;
    for (unsigned word = 0; word < operation.result.count; ++word)
      results.push_back(machine.readVector(operation.result.word(word)));
    for (unsigned block = 0; block < blocks; ++block) {
      std::vector<Element> left = factors(0, block), right = factors(1, block);
      for (unsigned row = 0; row < shape.size; ++row)
        for (unsigned column = 0; column < shape.size; ++column) {
          const Cell cell = cellOfSum(block, row, column);
          Element sum = addend(cell);
          for (unsigned k = 0; k < shape.depth; ++k) {
            const Element &a = left[row * shape.depth + k], &b = right[column * shape.depth + k];
            sum = {std::fma(a.value, b.value, sum.value), sum.isUnset || a.isUnset || b.isUnset};
            if (shape.a == Format::F32)
              sum.value = static_cast<float>(sum.value);
          }
          put(results, cell, sum);
        }
    }
    Origin origin = machine.originOf(operation, machine.allLanes);
    origin.isComputed = true;
    for (unsigned word = 0; word < results.size(); ++word)
      machine.writeVector(operation.result.index + word, results[word], machine.allLanes, origin);
  }

private:
  struct Element {
    double value = 0;
    bool isUnset = false;
  };

  ScalarValue bitsAt(const Operand &operand, Cell cell, unsigned width) const {
    if (!operand.isVector()) {
      ScalarValue scalar = machine.readScalar(operand);
      return {scalar.bits & lowBits(width), scalar.unset & lowBits(width)};
    }
    ScalarValue value;
    for (unsigned done = 0; done < width; done += 32) {
      const unsigned bit = cell.item * width + done;
      const VectorRegister &from =
          machine.vectors[operand.index + std::min<unsigned>(bit / 32, operand.count - 1)];
      value.bits |= (from.lanes[cell.lane] >> bit % 32 & lowBits(width)) << done;
      if (from.unsetLanes >> cell.lane & 1)
        value.unset |= from.unset[cell.lane] >> bit % 32 & lowBits(width);
    }
    return value;
  }

  Element get(const Operand &operand, Cell cell, Format format, bool isSigned = true) const {
    const bool isFnuz = machine.target.isCdna3 && !machine.target.arch.starts_with("gfx95");
    const auto [bits, unset] = bitsAt(operand, cell, widthOf(format));
    auto value = [&]() -> double {
      switch (format) {
      case Format::F64:
        return std::bit_cast<double>(bits);
      case Format::F32:
      case Format::Xf32:
        return std::bit_cast<float>(
            static_cast<uint32_t>(format == Format::F32 ? bits : bits >> 13 << 13));
      case Format::F16:
        return fromHalf(bits);
      case Format::Bf16:
        return fromBfloat(bits);
      case Format::Fp8:
        return (isFnuz ? fp8Fnuz : fp8).decode(bits);
      case Format::Bf8:
        return (isFnuz ? bf8Fnuz : bf8).decode(bits);
      default:
        return static_cast<double>(isSigned ? signExtend(bits, widthOf(format))
                                            : static_cast<int64_t>(bits));
      }
    };
    return {value(), unset != 0};
  }

  void put(std::vector<VectorValue> &results, Cell cell, Element sum) const {
    uint64_t bits = std::bit_cast<uint64_t>(sum.value);
    if (shape.sum == Format::I32)
      bits = static_cast<int64_t>(
          operands.clamp ? std::clamp<double>(sum.value, INT32_MIN, INT32_MAX) : sum.value);
    else if (shape.sum == Format::F32)
      bits = std::bit_cast<uint32_t>(static_cast<float>(sum.value));
    else if (shape.sum != Format::F64)
      bits = shape.sum == Format::F16 ? toHalf(sum.value) : toBfloat(static_cast<float>(sum.value));
    const unsigned width = widthOf(shape.sum);
    for (unsigned done = 0; done < width; done += 32) {
      const unsigned bit = cell.item * width + done;
      VectorValue &to = results.at(bit / 32);
      const uint32_t mask = lowBits(width) << bit % 32;
      to.bits[cell.lane] = (to.bits[cell.lane] & ~mask) | (bits >> done << bit % 32 & mask);
      to.unset[cell.lane] = (to.unset[cell.lane] & ~mask) | (sum.isUnset ? mask : 0);
    }
  }

  /// blgp lets one part of the wave stand for the others.
  unsigned laneOfB(unsigned lane) const {
    const unsigned pattern = shape.isWmma || shape.sum == Format::F64 ? 0 : operands.negateLow;
    if (pattern >= 4)
      return (pattern - 4) * 16 + lane % 16;
    return pattern == 0 ? lane : pattern == 3 ? (lane + 16) % 64 : (pattern - 1) * 32 + lane % 32;
  }

  /// A by rows or B by columns.
  std::vector<Element> factors(unsigned which, unsigned block) const {
    const Format format = which == 0 ? shape.a : shape.b;
    const bool isInteger = format >= Format::I32;
    unsigned perLane = isGfx11 ? shape.depth : shape.depth * shape.size * blocks / lanes;
    if (format == Format::I4)
      perLane = std::max(perLane, 8U);
    if (which == 0 && !shape.isWmma && !shape.isSparse && shape.sum != Format::F64)
      block = ((block & ~lowBits(operands.negateHigh)) |
               (operands.select & lowBits(operands.negateHigh))) %
              blocks;
    std::vector<Element> elements(size_t{shape.size} * shape.depth);
    for (unsigned index = 0; index < elements.size(); ++index) {
      const unsigned k = index % shape.depth;
      Cell cell{index / shape.depth + shape.size * (block + blocks * (k / perLane)), k % perLane};
      if (which == 0 && shape.isSparse) {
        elements[index] = sparseFactor(cell, perLane);
        continue;
      }
      cell.lane = which == 1 ? laneOfB(cell.lane) : cell.lane;
      const bool flag =
          (k % 2 == 1 && shape.isWmma && !isInteger ? operands.negateHigh : operands.negateLow) >>
              which &
          1;
      elements[index] = get(operation.sources[which], cell, format, !shape.isWmma || flag);
      if (flag && !isInteger && (shape.isWmma || shape.sum == Format::F64))
        elements[index].value = -elements[index].value;
    }
    return elements;
  }

  /// Two of each four are stored, and the third source says which.
  Element sparseFactor(Cell cell, unsigned perLane) const {
    const unsigned set = operands.negateHigh == 0 ? operands.select % (32 / perLane) : 0;
    const uint64_t places = bitsAt(operation.sources[2], {cell.lane, set}, perLane).bits;
    for (unsigned stored = cell.item / 4 * 2; stored < cell.item / 4 * 2 + 2; ++stored)
      if ((places >> 2 * stored & 3) == cell.item % 4)
        return get(operation.sources[0], {cell.lane, stored}, shape.a);
    return {};
  }

  Cell cellOfSum(unsigned block, unsigned row, unsigned column) const {
    if (isGfx11) {
      const unsigned rows = lanes / 16, item = row / rows;
      return {row % rows * 16 + column,
              widthOf(shape.sum) == 16 ? 2 * item + (operands.select >> 2 & 1) : item};
    }
    if (shape.isWmma)
      return lanes == 32 ? Cell{row / 8 * 16 + column, row % 8}
                         : Cell{row / 4 % 2 * 32 + row / 8 * 16 + column, row % 4};
    if (shape.sum == Format::F64)
      return {row % 4 * 16 + block * 4 + column, row / 4};
    if (shape.size == 4)
      return {block * 4 + column, row};
    const unsigned groups = lanes / shape.size;
    return {row / 4 % groups * shape.size + column,
            block * shape.size / groups + row / 4 / groups * 4 + row % 4};
  }

  Element addend(Cell cell) const {
    Element sum = get(shape.isSparse ? operation.result : operation.sources[2], cell, shape.sum);
    if (shape.isWmma && shape.sum != Format::I32 && (operands.negateHigh & 4))
      sum.value = std::abs(sum.value);
    if ((shape.isWmma ? shape.sum != Format::I32 : shape.sum == Format::F64) &&
        (operands.negateLow & 4))
      sum.value = -sum.value;
    return sum;
  }

  Machine &machine;
  const Operation &operation;
  const model::AmdOperands &operands;
  const Shape shape;
  const unsigned lanes;
  const bool isGfx11;
  const unsigned blocks;
};

void runProduct(Machine &machine, const Step &step) { Product(machine, step).run(); }

} // namespace

bool prepareMatrix(Step &step, const Target &target) {
  const model::AmdOperands &operands = *step.operands;
  if (!isOneOf(operands.name, "v_mfma_* v_smfmac_* v_wmma_*"))
    return false;
  std::optional<Shape> shape = shapeOf(operands.name);
  // gfx950's longer sparse products lay B out in another way.
  if (!shape || !operands.result.isVector() || (shape->isSparse && operands.sources[0].count != 2))
    return false;
  step.operation.result = target.operandOf(operands.result);
  for (size_t index = 0; index < 3; ++index)
    step.operation.sources[index] = target.operandOf(operands.sources[index]);
  step.crossesLanes = true;
  step.run = runProduct;
  return true;
}

} // namespace kloupe::amd
